// Calls of the operators, at sizes that leave every tile and vector partly filled.

let seed = 1;
function noise(length, scale = 1, centre = 0) {
  return Array.from({ length }, () => {
    seed = (seed * 48271) % 2147483647;
    return centre + scale * (seed / 2 ** 30 - 1);
  });
}

/** So that an element that is never written shows. */
const stale = (length) => Array(length).fill(77);

function packed(lengths, spareRows = 0) {
  const offsets = [0];
  for (const length of lengths) offsets.push(offsets.at(-1) + length);
  return { offsets, sequences: lengths.length, rows: offsets.at(-1) + spareRows };
}

function matmul(m, n, k, { activation, bias, residual, inPlace } = {}) {
  const out = inPlace ? noise(m * n) : stale(m * n);
  const args = {
    x: noise(m * k),
    weight: noise(n * k, 4 / Math.sqrt(k)),
    out,
    m,
    n,
    k,
    activation,
  };
  if (bias) args.bias = noise(n);
  if (residual || inPlace) args.residual = inPlace ? out : noise(m * n);
  return { operator: 'matmul', name: `${m}x${n}x${k} ${activation ?? ''}`, args };
}

function attention(lengths, heads, headSize, { longest, scale = 2 } = {}) {
  const shape = packed(lengths, 2);
  const length = shape.rows * heads * headSize;
  const args = {
    ...shape,
    qkv: noise(3 * length, scale),
    out: stale(length),
    heads,
    headSize,
    longest,
  };
  return { operator: 'attention', name: `[${lengths}] ${heads}x${headSize}`, args };
}

function layerNorm(rows, width, { inPlace, centre } = {}) {
  const x = noise(rows * width, 2, centre);
  const out = inPlace ? x : stale(x.length);
  const args = { x, weight: noise(width), bias: noise(width), out, rows, width, epsilon: 0.01 };
  return { operator: 'layerNorm', name: `${rows}x${width}`, args };
}

function softmax(rows, width, { inPlace, centre } = {}) {
  const x = noise(rows * width, 6, centre);
  if (width > 1) x[1] = Number.NEGATIVE_INFINITY;
  const args = { x, out: inPlace ? x : stale(x.length), rows, width };
  return { operator: 'softmax', name: `${rows}x${width}`, args };
}

function gather(indices, width, inPlace) {
  const out = noise(indices.length * width);
  const args = { table: noise(9 * width), tableRows: 9, indices, out, rows: indices.length, width };
  if (inPlace) args.residual = out;
  return { operator: 'gather', name: `[${indices}] ${width}`, args };
}

function pool(mode, width, normalize) {
  const shape = packed([5, 0, 1, 19], 2);
  const x = noise(shape.rows * width, 1, -0.7);
  const args = { ...shape, x, out: stale(shape.sequences * width), width, mode, normalize };
  return { operator: 'pool', name: `${mode} ${width}`, args, types: { out: 'f32' } };
}

function casts() {
  const types = ['f32', 'f16', 'bf16'];
  const edges = [
    0,
    -0,
    1 + 2 ** -11,
    1 + 3 * 2 ** -11,
    1 + 2 ** -8,
    65519,
    65520,
    3e-8,
    -1 / 0,
    0 / 0,
  ];
  const x = [...edges, ...noise(291, 100)];
  const castOf = (from, to) => ({
    operator: 'cast',
    name: `${from} to ${to}`,
    args: { x, out: stale(x.length), length: x.length },
    types: { x: from, out: to },
  });
  return types.flatMap((from) => types.filter((to) => to !== from).map((to) => castOf(from, to)));
}

/** Rows for a result of 136 columns that is just large enough for a GPU to choose the tile. */
function rowsToFill(computeUnits, tile) {
  return Math.ceil(computeUnits / Math.ceil(136 / tile)) * tile - 3;
}

export function operatorCases({ kind, computeUnits }) {
  const units = kind === 'gpu' ? computeUnits : 4;
  return [
    matmul(1, 1, 1),
    matmul(13, 37, 51, { bias: true, activation: 'gelu-tanh', residual: true }),
    matmul(5, 24, 0, { bias: true }),
    matmul(35, 72, 424, { bias: true, activation: 'gelu' }),
    matmul(70, 40, 136, { activation: 'relu', inPlace: true }),
    matmul(rowsToFill(units, 64), 136, 72, { bias: true, activation: 'gelu-tanh', residual: true }),
    matmul(rowsToFill(units, 128), 136, 72, { bias: true, inPlace: true }),
    attention([1, 0, 70, 17], 3, 32),
    attention([133, 2], 1, 32, { longest: 1, scale: 5 }),
    attention([64, 101], 2, 64),
    attention([67, 3], 2, 21),
    attention([9], 1, 128),
    layerNorm(11, 384, { inPlace: true }),
    layerNorm(3, 1032, { centre: 30 }),
    layerNorm(9, 77),
    softmax(9, 1),
    softmax(3, 131, { centre: 200, inPlace: true }),
    softmax(2, 64, { centre: -200 }),
    gather([8, 0, 3, 3], 131),
    gather([2, 9, 2 ** 32 - 1], 5, true),
    pool('mean', 531, true),
    pool('mean', 7, false),
    pool('first', 40, false),
    pool('last', 40, true),
    pool('max', 43, false),
    pool('mean-sqrt-length', 40, false),
    ...casts(),
  ];
}
