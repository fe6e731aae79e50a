// Each operator as its definition, in doubles.

const range = (length) => Array.from({ length }, (_, index) => index);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const rowsOf = (x, count, width) =>
  range(count).map((row) => x.slice(row * width, (row + 1) * width));

function dot(left, right) {
  let total = 0;
  for (let index = 0; index < left.length; index++) total += left[index] * right[index];
  return total;
}

/** The normal distribution's Phi, by its power series. */
function phi(x) {
  if (Math.abs(x) > 8) return x > 0 ? 1 : 0;
  let total = 0;
  for (let odd = 1, term = x; Math.abs(term) > 1e-17; odd += 2, term *= (x * x) / odd)
    total += term;
  return 0.5 + (total * Math.exp((-x * x) / 2)) / Math.sqrt(2 * Math.PI);
}

const activations = {
  none: (x) => x,
  gelu: (x) => x * phi(x),
  'gelu-tanh': (x) => 0.5 * x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3))),
  relu: (x) => Math.max(x, 0),
};

function softmaxOf(values) {
  const top = Math.max(...values);
  const powers = values.map((value) => Math.exp(value - top));
  const total = sum(powers);
  return powers.map((power) => power / total);
}

function sequencesOf(rows, { offsets, sequences }) {
  return range(sequences).map((index) => rows.slice(offsets[index], offsets[index + 1]));
}

function matmul({ x, weight, bias, residual, m, n, k, activation = 'none' }) {
  const columns = rowsOf(weight, n, k);
  return rowsOf(x, m, k).flatMap((row, i) =>
    columns.map(
      (column, j) =>
        activations[activation](dot(row, column) + (bias?.[j] ?? 0)) + (residual?.[i * n + j] ?? 0),
    ),
  );
}

function attention(args) {
  const { qkv, rows, heads, headSize } = args;
  const split = rowsOf(qkv, rows, 3 * heads * headSize).map((row) =>
    rowsOf(row, 3 * heads, headSize),
  );
  const answered = sequencesOf(split, args).flatMap((tokens) =>
    tokens.flatMap((token) =>
      range(heads).flatMap((head) => {
        const scores = tokens.map((other) => dot(token[head], other[heads + head]));
        const shares = softmaxOf(scores.map((score) => score / Math.sqrt(headSize)));
        const itemOfValues = (item) => tokens.map((other) => other[2 * heads + head][item]);
        return range(headSize).map((item) => dot(shares, itemOfValues(item)));
      }),
    ),
  );
  return answered.concat(args.out.slice(answered.length));
}

function layerNorm({ x, weight, bias, rows, width, epsilon }) {
  return rowsOf(x, rows, width).flatMap((row) => {
    const mean = sum(row) / width;
    const spread = Math.sqrt(sum(row.map((value) => (value - mean) ** 2)) / width + epsilon);
    return row.map((value, at) => ((value - mean) / spread) * weight[at] + bias[at]);
  });
}

function softmax({ x, rows, width }) {
  return rowsOf(x, rows, width).flatMap(softmaxOf);
}

function gather({ table, indices, residual, width, tableRows }) {
  const rows = rowsOf(table, tableRows, width);
  const picked = indices.flatMap((index) => rows[index] ?? Array(width).fill(0));
  return picked.map((value, at) => value + (residual?.[at] ?? 0));
}

const poolings = {
  mean: (column) => sum(column) / column.length,
  first: (column) => column[0],
  last: (column) => column.at(-1),
  max: (column) => Math.max(...column),
  'mean-sqrt-length': (column) => sum(column) / Math.sqrt(column.length),
};

function pool(args) {
  const { x, rows, width, mode, normalize } = args;
  return sequencesOf(rowsOf(x, rows, width), args).flatMap((tokens) => {
    if (tokens.length === 0) return Array(width).fill(0);
    const pooled = range(width).map((at) => poolings[mode](tokens.map((token) => token[at])));
    const length = normalize ? Math.hypot(...pooled) : 1;
    return pooled.map((value) => value / length);
  });
}

const cast = ({ x }) => x;

export const formulas = { matmul, attention, layerNorm, softmax, gather, pool, cast };
