import { decodeFloats, encodeFloats } from 'kernelpact';
import { describe, expect, test } from 'vitest';

// From IEEE 754, the OCP 8-bit specification and AMD's fnuz types.
const formats = [
  {
    type: 'f16',
    bits: 16,
    one: 0x3c00,
    greatest: 65504,
    least: 2 ** -24,
    nans: 2046,
    overflow: Infinity,
  },
  {
    type: 'bf16',
    bits: 16,
    one: 0x3f80,
    greatest: 255 * 2 ** 120,
    least: 2 ** -133,
    nans: 254,
    overflow: Infinity,
  },
  { type: 'f8e4m3', bits: 8, one: 0x38, greatest: 448, least: 2 ** -9, nans: 2, overflow: NaN },
  {
    type: 'f8e5m2',
    bits: 8,
    one: 0x3c,
    greatest: 57344,
    least: 2 ** -16,
    nans: 6,
    overflow: Infinity,
  },
  {
    type: 'f8e4m3fnuz',
    bits: 8,
    one: 0x40,
    greatest: 240,
    least: 2 ** -10,
    nans: 1,
    overflow: NaN,
  },
  {
    type: 'f8e5m2fnuz',
    bits: 8,
    one: 0x40,
    greatest: 57344,
    least: 2 ** -17,
    nans: 1,
    overflow: NaN,
  },
];

describe.each(formats)('$type', ({ type, bits, one, greatest, least, nans, overflow }) => {
  const all = (bits === 8 ? Uint8Array : Uint16Array).from(
    { length: 2 ** bits },
    (_, code) => code,
  );
  const values = decodeFloats(type, all);
  const ascending = [...values.subarray(0, 2 ** (bits - 1))].filter(Number.isFinite);

  test('has the published range', () => {
    expect([values[one], ascending[1], ascending.at(-1)]).toEqual([1, least, greatest]);
    expect(values.filter(Number.isNaN).length).toBe(nans);
    expect([...decodeFloats(type, encodeFloats(type, [2 * greatest, Infinity, NaN]))]).toEqual([
      overflow,
      overflow,
      NaN,
    ]);
  });

  test('every value encodes to its own bits', () => {
    const encoded = encodeFloats(type, values);
    expect(all.filter((code) => !Number.isNaN(values[code]) && encoded[code] !== code).length).toBe(
      0,
    );
  });

  test('rounds to nearest, and ties to even', () => {
    const wrong = ascending.slice(1).filter((above, code) => {
      const tie = (ascending[code] + above) / 2;
      const found = encodeFloats(type, [tie * (1 - 1e-12), tie, tie * (1 + 1e-12)]);
      return String(found) !== String([code, code + (code % 2), code + 1]);
    });
    expect(wrong).toEqual([]);
  });
});

test('bf16 is the upper half of a float', () => {
  const codes = Uint16Array.from({ length: 2 ** 16 }, (_, code) => code);
  const floats = new Float32Array(Uint32Array.from(codes, (code) => code << 16).buffer);
  expect(decodeFloats('bf16', codes).every((value, code) => Object.is(value, floats[code]))).toBe(
    true,
  );
});
