// Usage: check-operators.js DEVICE TYPE. Prints each case's distance from its formula, as JSON.
import { decodeFloats, encodeFloats, openDevice } from 'kernelpact';
import { loadOperators } from 'kernelpact/inference';
import { formulas } from './formulas.js';
import { operatorCases } from './operator-cases.js';

const [selector, type] = process.argv.slice(2);
const device = await openDevice(selector);
const operators = await loadOperators(device, { type });

const plainArrays = { u32: Uint32Array, f32: Float32Array };
const encode = (as, values) => plainArrays[as]?.from(values) ?? encodeFloats(as, values);
const decode = (as, data) => Array.from(as in plainArrays ? data : decodeFloats(as, data));

/** The largest difference, over the largest value. */
function distance(actual, expected) {
  let [difference, size] = [0, 0];
  for (const [at, value] of expected.entries()) {
    if (Number.isFinite(value)) size = Math.max(size, Math.abs(value));
    if (!Object.is(actual[at], value))
      difference = Math.max(difference, Math.abs(actual[at] - value));
  }
  return Number.isFinite(difference) ? difference / size : Number.MAX_VALUE;
}

async function check({ operator, name, args, types }) {
  const typeOf = (key) => ({ offsets: 'u32', indices: 'u32', ...types })[key] ?? type;
  const [onDevice, rounded] = [{ ...args }, { ...args }];
  const buffers = new Map();
  for (const [key, values] of Object.entries(args).filter(([, value]) => Array.isArray(value))) {
    const data = encode(typeOf(key), values);
    if (!buffers.has(values)) buffers.set(values, await device.upload(data, { type: typeOf(key) }));
    onDevice[key] = buffers.get(values);
    rounded[key] = decode(typeOf(key), data);
  }
  operators[operator](onDevice);
  const outType = typeOf('out');
  const actual = decode(outType, await onDevice.out.read());
  const exact = formulas[operator](rounded);
  const expected = operator === 'cast' ? decode(outType, encode(outType, exact)) : exact;
  // What attention must leave alone would otherwise set the scale.
  const untouched = operator === 'attention' ? -2 * args.heads * args.headSize : expected.length;
  const isKept = actual.slice(untouched).every((value) => value === args.out[0]);
  const error = isKept ? distance(actual, expected.slice(0, untouched)) : Number.MAX_VALUE;
  return { operator, name, error };
}

const results = [];
for (const one of operatorCases(device.info)) results.push(await check(one));
console.log(JSON.stringify({ entries: operators.contracts.map(({ entry }) => entry), results }));
await device.dispose();
