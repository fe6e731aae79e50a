import { ContractError, compile, openDevice } from 'kernelpact';
import { afterAll, describe, expect, test } from 'vitest';
import { saxpyDefinition as saxpy, saxpySource } from '../support/saxpy.js';

const device = await openDevice('host');
const artifact = await compile(saxpySource, { targets: ['host'], contracts: [saxpy] });
afterAll(() => device.dispose());

const [x, y] = [device.alloc('f32', 64), device.alloc('f32', 64)];
const good = { a: 2, x, y, n: 8 };

/** The same kernel under a changed contract. */
function load({ x: xRules = {}, y: yRules = {}, n: nRules = {}, ...rest } = {}) {
  const [a, xArg, yArg, n] = saxpy.args;
  const args = [a, { ...xArg, ...xRules }, { ...yArg, ...yRules }, { ...n, ...nRules }];
  return device.load(artifact, { ...saxpy, args, ...rest });
}

function violations(kernel, args) {
  try {
    kernel.launch(args);
    return [];
  } catch (error) {
    if (!(error instanceof ContractError)) throw error;
    return error.violations.map(({ rule, arg }) => `${rule} ${arg}`);
  }
}

const plain = await load();
const disposed = device.alloc('f32', 8);
const viewOfDisposed = disposed.view(0);
disposed.dispose();
const other = await openDevice('host');
afterAll(() => other.dispose());

describe('each rule', () => {
  test.each([
    [{ a: undefined }, ['missing a']],
    [{ x: null }, ['missing x']],
    [{ alpha: 1 }, ['unknown alpha']],
    [{ a: '2' }, ['type a']],
    [{ a: 2n }, ['type a']],
    [{ n: 1.5 }, ['type n']],
    [{ n: Number.NaN }, ['type n']],
    [{ n: x }, ['type n']],
    [{ x: new Float32Array(8) }, ['type x']],
    [{ x: device.alloc('i32', 8) }, ['type x']],
    [{ x: Object.create(Object.getPrototypeOf(x)) }, ['type x']],
    [{ n: -1 }, ['range n']],
    [{ n: 2 ** 32 }, ['range n']],
    [{ a: 1e39 }, ['range a']],
    [{ n: 65 }, ['extent x', 'extent y']],
    [{ y: y.view(57) }, ['extent y']],
    [{ y: x }, ['alias y']],
    [{ y: x.view(7) }, ['alias y']],
    [{ x: other.alloc('f32', 8) }, ['device x']],
    [{ x: disposed }, ['disposed x']],
    [{ x: viewOfDisposed }, ['disposed x']],
    [{ a: Infinity, n: 64n }, []],
    [{ y: x.view(8) }, []],
    [{ y: x, n: 0 }, []],
  ])('case %#', (changes, expected) => {
    expect(violations(plain, { ...good, ...changes })).toEqual(expected);
  });

  test('arguments must be an object', () => {
    expect(violations(plain, undefined)).toEqual(['missing args']);
    expect(violations(plain, [2, x, y, 8])).toEqual(['type args']);
  });

  test('alignment', async () => {
    const kernel = await load({ x: { align: 16 } });
    expect(violations(kernel, { ...good, x: x.view(4) })).toEqual([]);
    expect(violations(kernel, { ...good, x: x.view(2) })).toEqual(['alignment x']);
  });

  test('inPlace allows the very same range, and mayOverlap any', async () => {
    const [inPlace, mayOverlap] = [
      await load({ x: { inPlace: ['y'] } }),
      await load({ y: { mayOverlap: ['x'] } }),
    ];
    expect(violations(inPlace, { ...good, y: x })).toEqual([]);
    expect(violations(inPlace, { ...good, y: x.view(1) })).toEqual(['alias y']);
    expect(violations(mayOverlap, { ...good, y: x.view(1) })).toEqual([]);
  });

  test("gfx942's FP8 and the standard one are different types", async () => {
    const bytes = '__global__ void bytes(const uint8_t*) {}';
    const args = [{ name: 'x', type: 'f8e4m3fnuz', access: 'read', length: 1 }];
    const kernel = await device.compile(bytes, { entry: 'bytes', args, block: [1], grid: [1] });
    const passing = (type) => violations(kernel, { x: device.alloc(type, 1) });
    expect(['f8e4m3fnuz', 'f8e4m3', 'u8'].map(passing)).toEqual([[], ['type x'], ['type x']]);
  });

  test('a strided extent, and a bound for 32-bit offsets', async () => {
    const kernel = await load({
      x: { length: '(rows - 1) * stride + n' },
      params: ['rows', 'stride'].map((name) => ({ name, type: 'u32' })),
      requires: ['rows * stride <= 0x7fffffff'],
    });
    const check = (rows, stride) => violations(kernel, { ...good, rows, stride });
    expect(check(3, 28)).toEqual([]);
    expect(check(3, 29)).toEqual(['extent x']);
    expect(check(1, 2 ** 31)).toEqual(['requires rows']);
  });

  test('requires, with params and computed scalars', async () => {
    const kernel = await load({
      n: { value: 'rows * cols' },
      params: ['rows', 'cols'].map((name) => ({ name, type: 'i64' })),
      requires: ['cols % 4 == 0', 'rows == 0 || 64 / rows >= 1'],
    });
    const args = { a: 1, x, y };
    expect(violations(kernel, { ...args, rows: 0, cols: 4 })).toEqual([]);
    expect(violations(kernel, { ...args, rows: 2, cols: 3 })).toEqual(['requires cols']);
    expect(violations(kernel, { ...args, rows: 2, cols: 4, n: 8 })).toEqual(['unknown n']);
    expect(violations(kernel, { ...args, rows: 2, cols: -4 })).toEqual(['range n']);
    expect(violations(kernel, { ...args, rows: 0, cols: 2 ** 53 })).toEqual(['range cols']);
    expect(violations(kernel, { ...args, rows: 8, cols: 2n ** 62n })).toEqual(['range n']);
  });

  test('a negative length and a division by zero are range violations', async () => {
    const kernel = await load({ x: { length: 'n - 1' }, y: { length: '8 / n' } });
    expect(violations(kernel, { ...good, n: 0 })).toEqual(['range x', 'range y']);
  });

  test('geometry, which is checked even when the grid is empty', async () => {
    const names = ['gx', 'gy', 'bx', 'by', 'shared'];
    const kernel = await load({
      params: names.map((name) => ({ name, type: 'i64' })),
      grid: ['gx', 'gy', 0],
      block: ['bx', 'by'],
      sharedBytes: 'shared',
    });
    const check = (changes) =>
      violations(kernel, { ...good, gx: 1, gy: 1, bx: 1, by: 1, shared: 0, ...changes });
    expect(check({ gx: 2 ** 22 - 1, bx: 1024, gy: 65535, shared: 65536 })).toEqual([]);
    expect(check({ gx: 2 ** 22, bx: 1024 })).toEqual(['geometry grid[0]']);
    expect(check({ gx: -1, gy: 65536 })).toEqual(['geometry grid[0]', 'geometry grid[1]']);
    expect(check({ bx: 0 })).toEqual(['geometry block[0]']);
    expect(check({ bx: 64, by: 32 })).toEqual(['geometry block']);
    expect(check({ shared: 65537 })).toEqual(['geometry sharedBytes']);
  });
});

test('all violations come together, with their numbers, and nothing runs', async () => {
  const out = device.alloc('f32', 2);
  const input = await device.upload(Float32Array.of(1, 1, 1));
  const launch = () => plain.launch({ a: 'two', x: input, y: out, n: 3, m: 1 });
  expect(launch).toThrow(
    expect.objectContaining({
      code: 'contract-violation',
      violations: [
        { rule: 'unknown', arg: 'm', expected: 'one of a, x, y, n', actual: '"m"' },
        { rule: 'type', arg: 'a', expected: 'a number (f32)', actual: 'the string "two"' },
        { rule: 'extent', arg: 'y', expected: 'at least 3 elements (n)', actual: '2' },
      ],
    }),
  );
  expect([...(await out.read())]).toEqual([0, 0]);
});

test('a getter that disposes a buffer, or launches again, cannot get past the checks', () => {
  const victim = device.alloc('f32', 8);
  const withGetter = (action) => ({
    ...good,
    x: victim,
    get n() {
      action();
      return 8;
    },
  });
  expect(() => plain.launch(withGetter(() => plain.launch(good)))).toThrow(
    'launched the same kernel',
  );
  expect(
    violations(
      plain,
      withGetter(() => victim.dispose()),
    ),
  ).toEqual(['disposed x']);
});
