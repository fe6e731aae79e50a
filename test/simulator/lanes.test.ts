// Single instructions that no outside code here covers, against AMD's instruction set manuals.
import { decodeFloats, encodeFloats } from 'kernelpact';
import { describe, expect, test } from 'vitest';
import { lacksRocm } from '../support/simulator.js';
import { expectClose, range, smallIntegers, sum } from './support/numbers.js';
import { arg, kernelSource, remoteDevice, waveSizeOf } from './support/remote-device.js';

const inRow = (lane, column) => (column < 0 || column > 15 ? undefined : (lane & ~15) + column);

/** For each control word, the lane that a lane reads. */
const everywhere = [
  [0x1b, (lane) => lane ^ 3],
  [0x103, (lane) => inRow(lane, (lane % 16) + 3)],
  [0x112, (lane) => inRow(lane, (lane % 16) - 2)],
  [0x125, (lane) => inRow(lane, (lane + 11) % 16)],
  [0x140, (lane) => inRow(lane, 15 - (lane % 16))],
  [0x141, (lane) => (lane & ~7) + 7 - (lane % 8)],
  [0x157, (lane) => inRow(lane, 7)],
];
const dppControls = {
  gfx1151: [...everywhere, [0x165, (lane) => lane ^ 5]],
  gfx942: [
    ...everywhere,
    [0x130, (lane) => (lane < 63 ? lane + 1 : undefined)],
    [0x134, (lane) => (lane + 1) % 64],
    [0x138, (lane) => (lane > 0 ? lane - 1 : undefined)],
    [0x13c, (lane) => (lane + 63) % 64],
  ],
};

// One for each form in which the disassembler prints a pattern.
const swizzles = [0x801b, 0x101f, 0x1c1f, 0x00b8, 0x0907];
function swizzleSource(pattern, lane) {
  if (pattern & 0x8000) return (lane & ~3) + ((pattern >> (2 * (lane % 4))) & 3);
  return (lane & 32) + (((lane & pattern & 31) | ((pattern >> 5) & 31)) ^ (pattern >> 10));
}

const floats = (values) => arg('f32', Float32Array.from(values));

describe.skipIf(lacksRocm).each(['gfx1151', 'gfx942'])('on %s', (target) => {
  const gpu = remoteDevice(target);
  const lanes = waveSizeOf(target);
  const controls = dppControls[target];
  const source = `#define DPP_CONTROLS ${controls.map(([control]) => control)}
    #define SWIZZLE_PATTERNS ${swizzles}\n${kernelSource('lanes')}`;
  const run = (entry, args, flags = []) =>
    gpu.run({ source, flags }, entry, args, { block: [lanes] });
  const rowsOf = async (entry, rows) => [
    ...(await run(entry, { out: arg('i32', new Int32Array(rows * lanes)) })).out,
  ];
  const valuesFrom = (sourceOf) => range(lanes, (lane) => 100 + (sourceOf(lane) ?? -101));

  test('DPP patterns', async () => {
    const expected = controls.flatMap(([, sourceOf]) => valuesFrom(sourceOf));
    expect(await rowsOf('permuteWithDpp', controls.length)).toEqual(expected);
  });

  test('DPP masks and bound control', async () => {
    const isEnabled = (lane) => [1, 2].includes(lane >> 4) && (lane >> 2) % 4 !== 2;
    const shifted = (lane) => (lane % 16 === 0 ? 0 : 99 + lane);
    const expected = range(lanes, (lane) => (isEnabled(lane) ? shifted(lane) : -1));
    expect(await rowsOf('maskDpp', 1)).toEqual(expected);
  });

  test('swizzles, and a push to another lane', async () => {
    const expected = swizzles.flatMap((pattern) =>
      valuesFrom((lane) => swizzleSource(pattern, lane)),
    );
    expect(await rowsOf('permuteWithSwizzle', swizzles.length)).toEqual(expected);
    expect(await rowsOf('push', 1)).toEqual(valuesFrom((lane) => (lane + lanes - 3) % lanes));
  });

  test('a saturating subtraction of a constant', async () => {
    expect(await rowsOf('subtractDown', 1)).toEqual(
      range(lanes, (lane) => Math.max(1000 * lane - 7066, 0)),
    );
  });

  test('denormals are kept, unless the kernel was built to flush them', async () => {
    const args = { values: floats([...Array(lanes).fill(2 ** -126), 0.5]) };
    expect((await run('halve', args)).values[0]).toBe(2 ** -127);
    expect((await run('halve', args, ['-fgpu-flush-denormals-to-zero'])).values[0]).toBe(0);
  });

  if (target === 'gfx1151') {
    test('WMMA with f16 results leaves the other halves alone', async () => {
      const [a, b, c] = [256, 256, 512].map((length, seed) => smallIntegers(length, seed));
      const [left, right, addend] = [a, b, c].map((m) => arg('f16', encodeFloats('f16', m)));
      const { d } = await run('halfResults', { a: left, b: right, d: addend });
      const expected = c.map((old, at) => {
        const [lane, item] = [at >> 4, at % 16];
        const [row, column] = [item - 1 + (lane >> 4), lane % 16];
        return item % 2 ? old + sum(range(16, (k) => a[row * 16 + k] * b[column * 16 + k])) : old;
      });
      expectClose(decodeFloats('f16', d), expected, 0);
    });
    return;
  }

  test.each([4, 16, 32])('MFMA on several blocks of %i', async (size) => {
    const [a, b] = [range(64, (lane) => lane + 1), range(64, (lane) => 1 + lane * 100)];
    const args = { a: floats(a), b: floats(b), d: floats(Array(64 * size).fill(0)) };
    const { d } = await run(`blocksOf${size}`, args);

    // The manual's general layout of results, in its own letters.
    const [H, B_I] = [4, Math.ceil(64 / ((size * size) / 4))];
    const M_I = 64 / B_I / size;
    const G = size / (H * M_I);
    const expected = [];
    for (const at of range(64 * size)) {
      const [block, i, j] = [Math.floor(at / size / size), Math.floor(at / size) % size, at % size];
      const item = (i % H) + H * (Math.floor(i / (H * M_I)) + G * Math.floor(block / B_I));
      const lane = j + size * ((Math.floor(i / H) % M_I) + M_I * (block % B_I));
      expected[lane * size + item] = a[block * size + i] * b[block * size + j];
    }
    expect([...d]).toEqual(expected);
  });

  test('a load straight into shared memory', async () => {
    const { values } = await run('loadToShared', {
      values: arg('u32', Uint32Array.from(range(64))),
    });
    expect([...values]).toEqual(range(64).reverse());
  });

  test('conversions to and from 8-bit floats', async () => {
    const input = Float32Array.from(range(64), (at) => 200 * 0.73 ** at);
    const args = { values: floats(input), codes: arg('u8', new Uint8Array(256)) };
    const { values, codes } = await run('float8s', args);
    const codesOf = (x) =>
      ['f8e4m3fnuz', 'f8e5m2fnuz'].flatMap((type) => [...encodeFloats(type, [x, -x])]);
    expect([...codes]).toEqual([...input].flatMap(codesOf));
    expectClose(
      values,
      decodeFloats(
        'f8e4m3fnuz',
        encodeFloats(
          'f8e4m3fnuz',
          input.map((x) => -x),
        ),
      ),
      0,
    );
  });
});
