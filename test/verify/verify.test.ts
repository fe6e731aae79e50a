import { createVerifier, formatReport, kernelMatchers, verifyKernel } from 'kernelpact/testing';
import { afterAll, describe, expect, test } from 'vitest';
import { lacksRocm } from '../support/simulator.js';
import { n, oneBlock, read, readwrite, scalar, write } from './faulty/kernel.js';
import { scale } from './support.js';

expect.extend(kernelMatchers);

const host = createVerifier({ device: 'host' });
afterAll(() => host.dispose());

const source = `
#define KERNEL extern "C" __global__ void
#define EACH(n) for (unsigned i = threadIdx.x; i < (n); i += blockDim.x)
KERNEL idle(int* y) {}
KERNEL evens(float* y, unsigned n) { EACH(n) if (i % 2 == 0) y[i] = i; }
KERNEL all_ones(unsigned char* y, unsigned n) { EACH(n) y[i] = 0xff; }
KERNEL firsts(const float* const* table, float* y) { y[threadIdx.x] = table[threadIdx.x][0]; }
KERNEL seconds(const float* const* table, float* y) { y[threadIdx.x] = table[threadIdx.x][1]; }
KERNEL lanes(int* y) { *y = warpSize; }
__device__ unsigned launches;
KERNEL varies(unsigned* y) { *y = ++launches; }
struct Span { const float* data; unsigned n; };
KERNEL copy(Span span, float* y) { EACH(span.n) y[i] = span.data[i]; }
`;
const single = { block: [1], grid: [1] };
const tableOf = (entry) => ({
  entry,
  args: [read('table', 2, 'u64'), write('y', 2)],
  params: [read('a', 1), read('b', 1)],
  block: [2],
  grid: [1],
});
const contracts = {
  idle: { entry: 'idle', args: [readwrite('y', 1, 'i32')], ...single },
  evens: { entry: 'evens', args: [write('y', 'n', 'f32', { partial: true }), n], ...oneBlock },
  allOnes: { entry: 'all_ones', args: [write('y', 'n', 'u8'), n], ...oneBlock },
  firsts: tableOf('firsts'),
  seconds: tableOf('seconds'),
  lanes: { entry: 'lanes', args: [write('y', 1, 'i32')], ...single },
  varies: { entry: 'varies', args: [write('y', 1, 'u32')], ...single },
  copy: {
    entry: 'copy',
    args: [{ name: 'span', fields: [read('data'), n] }, write('y', 'span.n')],
    ...oneBlock,
  },
};
const code = { source, contracts: Object.values(contracts) };
const rulesOf = ({ violations }) => violations.map(({ rule }) => rule);

/** The values that verify chooses for a contract with these params. */
async function valuesFor(names, more, options = {}) {
  const seen = [];
  const reference = (args) => {
    seen.push(args);
    return { y: args.y };
  };
  const contract = { ...contracts.idle, params: names.map((name) => scalar(name)), ...more };
  await host.verify(code, contract, { reference, ...options });
  return seen;
}

describe('launch values', () => {
  test('include 0, 1 and both sides of block multiples', async () => {
    const seen = await valuesFor(['n'], { block: [96], grid: ['cdiv(n, 96)'] });
    const expected = [0, 1, 95, 96, 97, 191, 192, 193];
    expect(seen.map(({ n }) => n)).toEqual(expect.arrayContaining(expected));
  });

  test.each([
    ['a % 4096 == 0 && a > 0', ({ a }) => a % 4096 === 0 && a > 0],
    ['a * b == c && a > 1', ({ a, b, c }) => a * b === c && a > 1],
    ['(a == 80 || a == 128) && b % a == 0', ({ a, b }) => [80, 128].includes(a) && b % a === 0],
    ['a > 1000000 && b == 2 * a + 7', ({ a, b }) => a > 1e6 && b === 2 * a + 7],
    ['a < b && b < c && c <= 12', ({ a, b, c }) => a < b && b < c && c <= 12],
  ])('satisfy %s', async (condition, holds) => {
    const seen = await valuesFor(['a', 'b', 'c'], { requires: [condition] }, { cases: 8 });
    expect(new Set(seen.map(({ a, b, c }) => `${a} ${b} ${c}`)).size).toBe(8);
    for (const values of seen) expect(values).toSatisfy(holds);
  });

  test('satisfy a condition on each of many scalars', async () => {
    const wanted = Object.fromEntries([...'abcdefghijklmnop'].map((name, at) => [name, 777 + at]));
    const requires = Object.entries(wanted).map(([name, value]) => `${name} == ${value}`);
    const [first] = await valuesFor(Object.keys(wanted), { requires }, { cases: 1 });
    expect(first).toMatchObject(wanted);
  });

  test('follow the seed, and use every fixed value', async () => {
    const run = (seed) => valuesFor(['a', 'b'], {}, { seed, cases: 6, args: { a: [7, 4e9] } });
    const first = await run(5);
    expect(new Set(first.map(({ a }) => a))).toEqual(new Set([7, 4e9]));
    expect(await run(5)).toEqual(first);
    expect(await run(6)).not.toEqual(first);
  });

  test.each([
    [['a < 0'], {}, /needs a < 0/],
    [['a % 16 == 0'], { a: [16, 17] }, /with a = 17: it needs a % 16 == 0/],
  ])('that cannot meet %j are an error, not a pass', async (requires, args, message) => {
    await expect(valuesFor(['a'], { requires }, { args })).rejects.toThrow(message);
  });
});

describe('guards and poison', () => {
  test('an unwritten element is allowed only in a partial buffer', async () => {
    const reference = ({ y }) => ({ y: Array.from(y, (_, i) => (i % 2 ? undefined : i)) });
    expect(rulesOf(await host.verify(code, contracts.evens, { reference, cases: 6 }))).toEqual([]);
    const report = await host.verify(code, { ...contracts.evens, args: [write('y'), n] });
    expect(report.violations).toMatchObject([{ rule: 'unwritten', arg: 'y', offset: 4 }]);
    expect(report.failure.args).toEqual({ n: 2 });
    expect(report.rules['out-of-bounds'].coverage).toBe('partial');
  });

  test.each(['allOnes', 'varies'])('%s is not taken for a use of poison', async (name) => {
    expect(rulesOf(await host.verify(code, contracts[name], { cases: 4 }))).toEqual([]);
  });

  test('an empty grid leaves an output unwritten', async () => {
    const contract = { ...contracts.lanes, params: [n], grid: ['min(n, 1)'] };
    const { violations } = await host.verify(code, contract);
    expect(violations[0].message).toMatch(/y\[0\] is never written, and the grid is empty/);
  });

  test('a kernel that never ran does not pass, unless the given values ask for that', async () => {
    const contract = { ...contracts.idle, params: [n], grid: ['n / 4294967296'] };
    await expect(host.verify(code, contract, { cases: 3 })).rejects.toThrow(/never ran/);
    const report = await host.verify(code, contract, { args: { n: 0 } });
    expect(report).toMatchObject({ ok: true, notes: [expect.stringContaining('never ran')] });
  });

  test('buffers behind a pointer table are guarded', async () => {
    const pointerTables = { table: ['a', 'b'] };
    const reference = ({ a, b }) => ({ y: [a[0], b[0]] });
    const passing = await host.verify(code, contracts.firsts, { pointerTables, reference });
    expect(rulesOf(passing)).toEqual([]);
    const { violations } = await host.verify(code, contracts.seconds, { pointerTables });
    expect(violations).toMatchObject(['a', 'b'].map((arg) => ({ rule: 'out-of-bounds', arg })));
    await expect(host.verify(code, contracts.firsts)).rejects.toThrow('No table points to a, b');
  });
});

describe('results', () => {
  test("are compared within the type's tolerance, or the caller's", async () => {
    const offBy = async (error, tolerance?) => {
      const reference = (args) => ({ y: args['span.data'].map((value) => value + error) });
      return rulesOf(await host.verify(code, contracts.copy, { reference, tolerance, cases: 3 }));
    };
    expect(await offBy(1e-6)).toEqual([]);
    expect(await offBy(1e-3)).toEqual(['mismatch']);
    expect(await offBy(Number.NaN)).toEqual(['mismatch']);
    expect(await offBy(1e-3, { absolute: 2e-3 })).toEqual([]);
  });

  test('are compared with another device', async () => {
    const options = { against: { device: 'host', waveSize: 64 }, cases: 3 };
    expect(rulesOf(await host.verify(code, contracts.copy, options))).toEqual([]);
    const { violations } = await host.verify(code, contracts.lanes, options);
    expect(violations[0].message).toContain('y[0] is 32, expected 64');
  });
});

test.each([
  [{ reference: () => undefined }, /The reference's result/],
  [{ reference: () => ({ z: [] }) }, /some of y/],
  [{ reference: () => ({ y: [1] }) }, /The reference's y: expected 0 elements/],
  [{ reference: ({ y }) => ({ y: new Array(y.length) }), cases: 3 }, /nothing was compared/],
  [{ against: { device: 'host' } }, /compared with itself/],
  [{ args: { m: 1 } }, /a name among span.n/],
  [{ args: { 'span.n': -1 } }, /from 0 to 4294967295/],
  [{ args: { 'span.n': 2 ** 30 } }, /span.data would have|y would have/],
  [{ inputs: { y: [1] } }, /only written/],
  [{ inputs: { 'span.data': () => [] } }, /at least 1 elements/],
  [{ timeout: 0 }, /timeout/],
  [{ sed: 1 }, /"sed"/],
])('the options %j are refused', async (options, message) => {
  await expect(host.verify(code, contracts.copy, options)).rejects.toThrow(message);
});

test('source that does not fit its contract is a finding, and a missing device an error', async () => {
  const contract = { ...contracts.lanes, args: [write('y', 1, 'f32')] };
  expect(await host.verify({ source }, contract)).toMatchObject({
    ok: false,
    violations: [{ arg: 'y' }],
  });
  await expect(verifyKernel(code, contracts.idle, { device: 'gpu:99' })).rejects.toMatchObject({
    code: expect.stringMatching(/^no-(device|runtime)$/),
  });
});

test.skipIf(lacksRocm)('the simulator names the place, and the case is shrunk', async () => {
  const kernel = { source: scale.source, defines: { OVERRUN: 1 } };
  const report = await verifyKernel(kernel, scale.contract, { sim: 'gfx1151', seed: 9 });
  expect(report).toMatchObject({ seed: 9, failure: { args: { n: 41 } } });
  expect(report.violations).toMatchObject([
    { rule: 'out-of-bounds', arg: 'y', offset: 164, block: [0, 0, 0], thread: [41, 0, 0] },
  ]);
  expect(report.rules['out-of-bounds'].coverage).toBe('full');
  expect(formatReport(report)).toMatch(/global_store_b32.*\n.*--seed 9 --arg n=41/);
});

describe('matchers', () => {
  test('toKeepContract', async () => {
    const options = { device: 'host', cases: 3 };
    await expect(code).toKeepContract(contracts.evens, options);
    await expect(
      expect(code).toKeepContract({ ...contracts.evens, args: [write('y'), n] }, options),
    ).rejects.toThrow('y[1] is never written');
  });

  test('toBeCloseToArray', () => {
    expect(Float32Array.of(1, Number.NaN, Infinity)).toBeCloseToArray([1.00001, Number.NaN, 1e39]);
    expect(Float64Array.of(1)).not.toBeCloseToArray([1.00001]);
    expect(Uint16Array.of(0x3c01)).toBeCloseToArray([1], { type: 'f16' });
    expect(Uint16Array.of(0x3c10)).not.toBeCloseToArray([1], { type: 'f16' });
    expect(BigUint64Array.of(2n ** 53n + 1n)).not.toBeCloseToArray([2 ** 53]);
    expect(Int32Array.of(1)).not.toBeCloseToArray([1, 2]);
    expect(() => expect([1, 5]).toBeCloseToArray([1, 2])).toThrow('array[1] is 5, expected 2');
  });
});
