// Bulk conversion among f32, f16 and bf16. It works on bits, for speed on billions of values;
// the results are those of encodeFloats, to nearest with ties to even.
import { decodeFloats } from '../../contract/narrow-floats.js';

export type WeightFloat = 'f32' | 'f16' | 'bf16';

export const isWeightFloat = (type: string): type is WeightFloat =>
  type === 'f32' || type === 'f16' || type === 'bf16';

const infinity32 = 0x7f800000;
/** As f32 bits: the least magnitudes that round to infinity, and f16's least normal value. */
const overflow16 = 0x477ff000;
const overflowB16 = 0x7f7f8000;
const leastNormal16 = 0x38800000;

let bitsOfHalves: Uint32Array | undefined;

function widen(type: 'f16' | 'bf16', from: Uint16Array, to: Uint32Array): void {
  if (type === 'bf16') {
    for (let i = 0; i < from.length; i++) to[i] = (from[i] as number) << 16;
    return;
  }
  if (!bitsOfHalves) {
    const halves = Uint16Array.from({ length: 2 ** 16 }, (_, bits) => bits);
    bitsOfHalves = new Uint32Array(decodeFloats('f16', halves).buffer);
  }
  const table = bitsOfHalves;
  for (let i = 0; i < from.length; i++) to[i] = table[from[i] as number] as number;
}

const shiftToNearestEven = (bits: number, by: number): number =>
  (bits + (1 << (by - 1)) - 1 + ((bits >>> by) & 1)) >>> by;

function narrowToF16(from: Int32Array, to: Uint16Array): number {
  for (let i = 0; i < from.length; i++) {
    const bits = from[i] as number;
    const magnitude = bits & 0x7fffffff;
    const sign = (bits >>> 16) & 0x8000;
    if (magnitude >= overflow16) {
      if (magnitude < infinity32) return i;
      to[i] = magnitude === infinity32 ? sign | 0x7c00 : 0x7e00;
    } else if (magnitude >= leastNormal16) {
      to[i] = sign | shiftToNearestEven(magnitude - ((127 - 15) << 23), 13);
    } else {
      const mantissa = (magnitude & 0x7fffff) | 0x800000;
      to[i] = sign | shiftToNearestEven(mantissa, Math.min(126 - (magnitude >>> 23), 25));
    }
  }
  return -1;
}

function narrowToBf16(from: Int32Array, to: Uint16Array): number {
  for (let i = 0; i < from.length; i++) {
    const bits = from[i] as number;
    const magnitude = bits & 0x7fffffff;
    if (magnitude >= overflowB16 && magnitude < infinity32) return i;
    const sign = (bits >>> 16) & 0x8000;
    to[i] = magnitude > infinity32 ? 0x7fc0 : sign | shiftToNearestEven(magnitude, 16);
  }
  return -1;
}

/** Two areas of four bytes an element. The values start in `input`; both are overwritten. */
export interface Workspace {
  readonly input: ArrayBuffer;
  readonly spare: ArrayBuffer;
}

export type Converted =
  | { readonly area: ArrayBuffer }
  /** A finite value that the new type cannot hold. */
  | { readonly tooLarge: number; readonly index: number };

export function convert(
  from: WeightFloat,
  to: WeightFloat,
  length: number,
  { input, spare }: Workspace,
): Converted {
  const [wide, narrow] = from === 'f32' ? [input, spare] : [spare, input];
  const halves = new Uint16Array(narrow, 0, length);
  if (from !== 'f32') widen(from, halves, new Uint32Array(wide));
  if (to === 'f32') return { area: wide };

  const narrowAll = to === 'f16' ? narrowToF16 : narrowToBf16;
  const index = narrowAll(new Int32Array(wide, 0, length), halves);
  if (index < 0) return { area: narrow };
  return { tooLarge: new Float32Array(wide)[index] as number, index };
}
