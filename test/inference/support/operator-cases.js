// Calls of the operators, at sizes that leave every tile and vector partly filled.
import { quantisedFormats, quantisedMatrix } from './quantised.js';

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

function matmul(m, n, k, { activation, bias, residual, inPlace, format } = {}) {
  const isQuantised = quantisedFormats.includes(format);
  const out = inPlace ? noise(m * n) : stale(m * n);
  const args = {
    x: noise(m * k),
    weight: isQuantised ? quantisedMatrix(format, n, k) : noise(n * k, 4 / Math.sqrt(k)),
    out,
    m,
    n,
    k,
    activation,
  };
  if (bias) args.bias = noise(n);
  if (residual || inPlace) args.residual = inPlace ? out : noise(m * n);
  return {
    operator: 'matmul',
    name: `${m}x${n}x${k} ${format ?? ''}`,
    args,
    types: { weight: format },
  };
}

/** `stack` has the rows of each tensor of weights, by its format. */
function decoderProduct(m, k, stack, { isNormed, gated, bias, residual, activation } = {}) {
  const tensors = Object.entries(stack).map(([format, rows]) => quantisedMatrix(format, rows, k));
  const rows = tensors.reduce((total, { shape }) => total + shape[0], 0);
  const n = gated ? rows / 2 : rows;
  const { args } = matmul(m, n, k, { activation, inPlace: residual });
  Object.assign(args, { weight: { tensors }, gated, scratch: 'as asked' });
  if (bias) args.bias = noise(rows);
  if (isNormed) args.norm = { weight: noise(k), epsilon: 0.01, weightOffset: 1 };
  const name = `${m}x${n}x${k} ${Object.keys(stack)} ${Object.keys(args).slice(7)}`;
  // What passes through the scratch buffer is rounded there.
  return { operator: 'matmul', name, args, roundings: 3 };
}

function denseDecoderProduct(m, n, k, { gated, ...settings }) {
  const one = matmul(m, n, k, settings);
  const rows = gated ? 2 * n : n;
  Object.assign(one.args, {
    weight: noise(rows * k, 4 / Math.sqrt(k)),
    gated,
    scratch: 'as asked',
  });
  // Times its weights, x would overflow in f16.
  one.args.x = noise(m * k, 4000);
  one.args.norm = { weight: noise(k, 20), epsilon: 1e-5 };
  return { ...one, name: `${one.name}norm ${gated ? 'gated' : ''}`, roundings: 3 };
}

/** Pages in a shuffled order. What no context covers is not a number, and must not be read. */
function pagedCache(contexts, kvHeads, headSize) {
  const pagesPerSequence = Math.ceil(Math.max(...contexts) / 16);
  const pages = contexts.length * pagesPerSequence;
  const order = noise(pages);
  const pageTable = order.map((_, page) => page).sort((a, b) => order[a] - order[b]);
  const isUsed = (at) => {
    const place = pageTable.indexOf(Math.floor(at / (kvHeads * 16 * headSize)));
    const token = (place % pagesPerSequence) * 16 + (Math.floor(at / headSize) % 16);
    return token < contexts[Math.floor(place / pagesPerSequence)];
  };
  const items = () =>
    noise(pages * kvHeads * 16 * headSize, 2).map((value, at) => (isUsed(at) ? value : Number.NaN));
  return { keys: items(), values: items(), pages, pageTable, pagesPerSequence, lengths: contexts };
}

function attention(lengths, heads, headSize, { size = 2, contexts, splits, ...settings } = {}) {
  const shape = packed(lengths, 2);
  const { kvHeads = heads, reach } = settings;
  const length = shape.rows * heads * headSize;
  const qkv = noise(shape.rows * (heads + 2 * kvHeads) * headSize, size);
  const args = { ...shape, qkv, out: stale(length), heads, headSize, ...settings };
  if (reach) args.bias = noise(heads * (2 * reach + 1), 3);
  if (contexts) args.cache = pagedCache(contexts, kvHeads, headSize);
  if (splits) args.workspace = stale(splits * shape.rows * heads * (headSize + 2));
  const name = `[${lengths}] ${heads}x${headSize} ${Object.keys(settings)} ${contexts ?? ''}`;
  return { operator: 'attention', name, args, untouched: 2 * heads * headSize };
}

function norm(operator, rows, width, { inPlace, centre, hasBias, adds, weightOffset } = {}) {
  const x = noise(rows * width, 2, centre);
  const out = inPlace ? x : stale(x.length);
  const args = { x, weight: noise(width), weightOffset, out, rows, width, epsilon: 0.01 };
  if (hasBias) args.bias = noise(width);
  if (adds) args.sum = args.residual = noise(x.length);
  return { operator, name: `${rows}x${width}`, args };
}

function gate(rows, width, activation) {
  const args = { x: noise(rows * 2 * width, 4), out: stale(rows * width), rows, width, activation };
  return { operator: 'gate', name: `${rows}x${width}`, args };
}

function add(length) {
  const x = noise(length);
  return { operator: 'add', name: `${length}`, args: { x, y: noise(length), out: x, length } };
}

function feed() {
  const given = [3, 0, 11, 10, 12, 13, 9, ...Array(64).fill(7)];
  const args = { given, drawn: [4, 8, 10], out: stale(71), rows: 71, vocabulary: 10 };
  return { operator: 'feed', name: '71', args, types: { out: 'u32' } };
}

/** The latest token has an entry in the first row, none in the second, and is absent in the third. */
function penalise() {
  const many = noise(290).flatMap((bias, id) => [id, id % 2, id % 3, bias]);
  const args = {
    logits: noise(3 * 301, 4),
    settings: [1.3, 0.5, 0.25, 0.8, 1, 2, 2, 0, 0],
    entries: [...many, 300, 1, 0, 0, 301, 1, 1, 1, 7, 0, 2, -3],
    ...{ offsets: [0, 290, 292, 293], latest: [1, 0, 2], drawn: [5, 270] },
    ...{ rows: 3, vocabulary: 301 },
  };
  return { operator: 'penalise', name: '3x301', args };
}

function rotary(heads, kvHeads, headSize, pairs, { hasNorms, isCached, ...settings } = {}) {
  const positions = [0, 1, 70, 131071];
  const frequencies = Array.from({ length: pairs }, (_, pair) => 10000 ** (-pair / pairs));
  const qkv = noise(4 * (heads + 2 * kvHeads) * headSize);
  const args = { qkv, positions, frequencies, rows: 4, heads, kvHeads, headSize, ...settings };
  if (hasNorms) {
    args.norms = { query: noise(headSize), key: noise(headSize), epsilon: 0.01, weightOffset: 1 };
  }
  if (isCached) {
    const items = () => noise(2 * kvHeads * 16 * headSize);
    args.cache = { keys: items(), values: items(), pages: 2, slots: [17, 32, 0, 31] };
  }
  return { operator: 'rotary', name: `${heads}x${headSize}`, args };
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

function quantisedGather(format) {
  const table = quantisedMatrix(format, 3, 512);
  const args = {
    table,
    tableRows: 3,
    indices: [2, 0],
    out: stale(1024),
    rows: 2,
    width: 512,
    scale: 2,
  };
  return { operator: 'gather', name: format, args };
}

function pool(mode, width, normalize) {
  const shape = packed([5, 0, 1, 37], 2);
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

/** On a GPU each of these needs kernels of its own, which take long to compile. */
export function rareCases() {
  return [
    ...quantisedFormats.flatMap((format) => [
      matmul(3, 19, format.endsWith('k') ? 768 : 608, { format, bias: true }),
      matmul(67, 24, format.endsWith('k') ? 512 : 96, { format, residual: true }),
      quantisedGather(format),
    ]),
    decoderProduct(1, 2304, { q4_k: 40, q6_k: 8 }, { isNormed: true, bias: true, residual: true }),
    decoderProduct(1, 1056, { q5_0: 13, q8_0: 13 }, { gated: true, activation: 'silu' }),
    decoderProduct(2, 96, { q8_0: 2100 }, { isNormed: true, gated: true, bias: true }),
    decoderProduct(5, 768, { q4_k: 24, q8_0: 8, q6_k: 16 }, { bias: true, residual: true }),
    decoderProduct(67, 512, { q4_k: 16, q6_k: 16 }, { isNormed: true, gated: true }),
    matmul(16, 64, 128, { activation: 'relu' }),
    matmul(2, 35, 1031, { format: 'f16' }),
    matmul(9, 35, 203, { format: 'bf16' }),
    attention([35, 2], 2, 80, { causal: true }),
    attention([37], 2, 256, { kvHeads: 1, causal: true }),
    attention([1, 1], 2, 256, { kvHeads: 1, causal: true, contexts: [35, 3], longest: 1 }),
    attention([1, 2], 4, 128, { kvHeads: 1, causal: true, contexts: [130, 17], splits: 2 }),
    attention([70, 1], 2, 32, { kvHeads: 1, causal: true, window: 40, contexts: [150, 31] }),
    attention([1], 2, 64, { kvHeads: 1, causal: true, contexts: [700], splits: 11 }),
    attention([21, 0, 1], 2, 64, { kvHeads: 1, causal: true, contexts: [150, 0, 70], splits: 2 }),
    attention([140], 1, 128, { causal: true }),
    norm('rmsNorm', 2, 8200, { adds: true }),
  ];
}

/** On gfx1151 a block takes several turns at this one, each with several rounds of loads. */
export const largeCase = () => ({
  ...matmul(1, 2570, 2304, { format: 'q4_k', residual: true }),
  only: /OneRow/,
});

export function usualCases() {
  return [
    add(16_401),
    feed(),
    penalise(),
    matmul(1, 1, 1),
    matmul(13, 37, 51, { bias: true, activation: 'gelu-tanh', residual: true }),
    matmul(5, 24, 0, { bias: true, activation: 'tanh' }),
    matmul(3, 21, 1096, { activation: 'silu', inPlace: true }),
    matmul(13, 48, 1152, { bias: true, activation: 'gelu', inPlace: true }),
    matmul(5, 128, 576, { bias: true, residual: true }),
    matmul(35, 72, 424, { bias: true, activation: 'gelu' }),
    matmul(70, 40, 136, { activation: 'relu', inPlace: true }),
    matmul(131, 136, 72, { bias: true, activation: 'gelu-tanh', residual: true }),
    matmul(1, 13, 2056, { bias: true }),
    matmul(1, 17, 256, { format: 'q4_k' }),
    denseDecoderProduct(1, 19, 4200, { gated: true, activation: 'silu' }),
    denseDecoderProduct(40, 24, 584, { bias: true, activation: 'relu', inPlace: true }),
    decoderProduct(1, 256, { q4_k: 22 }, { isNormed: true, gated: true, bias: true }),
    attention([1, 0, 70, 17], 3, 32),
    attention([133, 2], 1, 32, { longest: 1, size: 5 }),
    attention([150, 5], 2, 32, { window: 20, scale: 0.3 }),
    attention([64, 101], 4, 64, { kvHeads: 2, causal: true }),
    attention([70, 3], 2, 32, { reach: 9 }),
    attention([67, 3], 2, 21, { causal: true, window: 5, reach: 2 }),
    attention([9], 1, 128),
    attention([1, 1, 0], 6, 64, { kvHeads: 2, causal: true, contexts: [200, 1, 5], splits: 3 }),
    norm('layerNorm', 11, 384, { inPlace: true, hasBias: true }),
    norm('layerNorm', 3, 1032, { centre: 30, adds: true }),
    norm('layerNorm', 9, 77, { hasBias: true, adds: true, inPlace: true }),
    norm('rmsNorm', 5, 72, { centre: 1, weightOffset: 1 }),
    gate(3, 2056, 'silu'),
    gate(2, 37, 'gelu'),
    rotary(3, 1, 256, 128, { hasNorms: true, isCached: true }),
    rotary(19, 2, 20, 6, { interleaved: true, scale: 1.25 }),
    rotary(1, 1, 20, 3, { isCached: true }),
    softmax(9, 1),
    softmax(3, 131, { centre: 200, inPlace: true }),
    softmax(2, 64, { centre: -200 }),
    gather([8, 0, 3, 3], 531),
    gather([1, 9, 8], 1032, true),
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
