// Usage: check-operators.js DEVICE TYPE [--rare] [--every-variant] [--invariant] [--only PATTERN]
// Prints each case's distance from its formula, and a digest of its bits, as JSON.
import { createHash } from 'node:crypto';
import { parseArgs } from 'node:util';
import { decodeFloats, encodeFloats, openDevice } from 'kernelpact';
import { loadOperators, uploadQuantised } from 'kernelpact/inference';
import { formulas } from './formulas.js';
import { largeCase, rareCases, usualCases } from './operator-cases.js';

const { values: flags, positionals } = parseArgs({
  options: {
    rare: { type: 'boolean' },
    'every-variant': { type: 'boolean' },
    invariant: { type: 'boolean' },
    only: { type: 'string', default: '' },
  },
  allowPositionals: true,
});
const [selector, type] = positionals;
const device = await openDevice(selector);
const operators = await loadOperators(device, {
  type,
  preload: false,
  batchInvariant: flags.invariant,
});

const plainArrays = { u32: Uint32Array, f32: Float32Array };
const encode = (as, values) => plainArrays[as]?.from(values) ?? encodeFloats(as, values);
const decode = (as, data) => Array.from(as in plainArrays ? data : decodeFloats(as, data));
const indexNames = ['offsets', 'indices', 'positions', 'slots', 'pageTable', 'lengths'];
const fixedTypes = {
  ...Object.fromEntries(indexNames.map((name) => [name, 'u32'])),
  frequencies: 'f32',
  workspace: 'f32',
  ...{ settings: 'f32', entries: 'f32', latest: 'u32', drawn: 'u32', given: 'u32' },
};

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

/** Gives the arguments on the device, and with the values that they have there. */
async function upload(args, types, buffers = new Map()) {
  const [onDevice, rounded] = [{ ...args }, { ...args }];
  for (const [key, value] of Object.entries(args)) {
    if (Array.isArray(value)) {
      const as = types?.[key] ?? fixedTypes[key] ?? type;
      const data = encode(as, value);
      if (!buffers.has(value)) buffers.set(value, await device.upload(data, { type: as }));
      [onDevice[key], rounded[key]] = [buffers.get(value), decode(as, data)];
    } else if (key === 'scratch') {
      const { m, n, k, gated } = args;
      const length = operators.matmulScratch({ m, n, k, gated, quantised: true });
      onDevice.scratch = device.alloc(type, length);
      onDevice.scratch.fill(Number.NaN);
    } else if (value?.tensors) {
      const [tensors, values] = await upload(value.tensors);
      [onDevice[key], rounded[key]] = [Object.values(tensors), Object.values(values).flat()];
    } else if (value?.blocks) {
      const { blocks, values, ...layout } = value;
      [onDevice[key], rounded[key]] = [await uploadQuantised(device, blocks, layout), values];
    } else if (typeof value === 'object') {
      [onDevice[key], rounded[key]] = await upload(value, types, buffers);
    }
  }
  return [onDevice, rounded];
}

function expectedOf({ operator, types }, rounded) {
  const exact = formulas[operator](rounded);
  if (operator === 'cast') return { out: decode(types.out, encode(types.out, exact)) };
  return Array.isArray(exact) ? { out: exact } : exact;
}

async function run({ operator, args, types, untouched = 0, roundings = 1 }, variant, expected) {
  const [onDevice] = await upload(args, types);
  operators[operator](onDevice, { variant });
  let error = 0;
  const bits = createHash('sha256');
  for (const [path, values] of Object.entries(expected)) {
    const buffer = path.split('.').reduce((within, name) => within[name], onDevice);
    const actual = decode(buffer.type, await buffer.read());
    // What must be left alone would otherwise set the scale.
    const end = values.length - untouched;
    if (actual.slice(end).some((value) => value !== args.out[0])) error = Number.MAX_VALUE;
    bits.update(actual.join());
    error = Math.max(error, distance(actual, values.slice(0, end)) / roundings);
  }
  return { error, bits: bits.digest('base64') };
}

const cases = usualCases();
if (flags.rare) cases.push(...rareCases());
if (flags.rare && selector !== 'host') cases.push(largeCase());
const chosen = cases.filter(({ operator, name }) =>
  new RegExp(flags.only).test(`${operator} ${name}`),
);
const runs = [];
for (const one of chosen) {
  const [onDevice, rounded] = await upload(one.args, one.types);
  const variants = operators.variantsOf(one.operator, onDevice);
  const expected = expectedOf(one, rounded);
  const usual = new Set([variants[0], variants.find((name) => !name.includes('BLASLt'))]);
  for (const variant of flags['every-variant'] ? variants : usual) {
    if (!one.only || one.only.test(variant)) runs.push({ one, onDevice, variant, expected });
  }
}
await operators.prepare(() => {
  for (const { one, onDevice, variant } of runs) operators[one.operator](onDevice, { variant });
});

const results = [];
for (const { one, onDevice, variant, expected } of runs) {
  const { operator, name } = one;
  // The vendor's library may turn out to have fewer algorithms.
  if (!operators.variantsOf(operator, onDevice).includes(variant)) continue;
  results.push({ operator, name, variant, ...(await run(one, variant, expected)) });
}
console.log(JSON.stringify(results));
await device.dispose();
