// Which JavaScript values an element type takes, and their bytes.
import { type ElementType, integerRange, isInteger } from './element-types.js';
import { decodeFloat, encodeFloat, isNarrowFloat } from './narrow-floats.js';

export interface ScalarFault {
  readonly rule: 'type' | 'range';
  readonly expected: string;
}

function integerFault(type: ElementType, value: unknown): ScalarFault | undefined {
  if (typeof value !== 'bigint' && !Number.isInteger(value)) {
    return { rule: 'type', expected: `an integer (${type})` };
  }
  const { min, max } = integerRange(type);
  const integer = value as number | bigint;
  if (integer < min || integer > max) {
    return { rule: 'range', expected: `an integer from ${min} to ${max} (${type})` };
  }
  if (typeof value === 'number' && !Number.isSafeInteger(value)) {
    return { rule: 'range', expected: 'a bigint, since a number is not exact from 2^53 on' };
  }
  return undefined;
}

/** False for a finite value that would become infinite, and for an infinity that the type lacks. */
export function fitsFloat(type: ElementType, value: number): boolean {
  let stored = value;
  if (type === 'f32') stored = Math.fround(value);
  else if (isNarrowFloat(type)) stored = decodeFloat(type, encodeFloat(type, value));
  return Number.isFinite(stored) || Object.is(stored, value);
}

export function scalarFault(type: ElementType, value: unknown): ScalarFault | undefined {
  if (isInteger(type)) return integerFault(type, value);
  if (typeof value !== 'number') return { rule: 'type', expected: `a number (${type})` };
  if (!fitsFloat(type, value)) return { rule: 'range', expected: `a number that ${type} can hold` };
  return undefined;
}

/** The DataView method that stores each type; narrow floats are encoded first. */
export const storeMethods = {
  u8: 'setUint8',
  i8: 'setInt8',
  u16: 'setUint16',
  i16: 'setInt16',
  u32: 'setUint32',
  i32: 'setInt32',
  u64: 'setBigUint64',
  i64: 'setBigInt64',
  f16: 'setUint16',
  bf16: 'setUint16',
  f32: 'setFloat32',
  f64: 'setFloat64',
  f8e4m3: 'setUint8',
  f8e5m2: 'setUint8',
  f8e4m3fnuz: 'setUint8',
  f8e5m2fnuz: 'setUint8',
} as const;

/** Stores a value in which `scalarFault` found nothing. */
export function storeScalar(
  bytes: DataView,
  offset: number,
  type: ElementType,
  value: number | bigint,
): void {
  if (type === 'u64' || type === 'i64') {
    bytes[storeMethods[type]](offset, BigInt(value), true);
    return;
  }
  const number = isNarrowFloat(type) ? encodeFloat(type, Number(value)) : Number(value);
  bytes[storeMethods[type]](offset, number, true);
}
