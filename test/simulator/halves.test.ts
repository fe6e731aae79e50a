// New compilers keep 16-bit values in both halves of a register, in encodings that the tests' own
// compiler and ROCm 6's disassembler are too old to know. These words are from LLVM 22's assembler.
import { decodeFloats, encodeFloats } from 'kernelpact';
import { describe, expect, test } from 'vitest';
import { lacksRocm } from '../support/simulator.js';
import { arg, remoteDevice } from './support/remote-device.js';

/** The lower and upper halves of v1, v2 and v3. */
const before = [1, 2, 3, 5, 7, -11];

/** The instruction, its words, and the halves of v1 afterwards. */
const cases = [
  ['v_mul_f16_e32 v1.h, v2.h, v3.h', '0x6b030782', [1, -55]],
  ['v_fmac_f16_e32 v1.h, v2.h, v3.h', '0x6d030782', [1, -53]],
  ['v_fmaak_f16 v1.h, v2.h, v3.h, 3.0', '0x71030782, 0x4200', [1, -52]],
  ['v_add_f16_e64 v1.h, -v2.h, |v3.h|', '0xd5325a01, 0x20020702', [1, 6]],
  ['v_fmac_f16_e64 v1.h, v2.h, -v3.h', '0xd5365801, 0x40020702', [1, 57]],
  ['v_mov_b16_e64 v1.h, v2.h', '0xd59c4801, 0x0102', [1, 5]],
  ['v_swap_b16 v1.l, v2.h', '0x7e02cd82', [5, 2]],
  ['v_fmamk_f16 v1.h, v2.h, 3.0, v3.h', '0x6f030782, 0x4200', [1, 4]],
  ['v_maxmin_f16 v1.h, v2.h, v3.l, v2.h', '0xd6606801, 0x040a0702', [1, 5]],
];

const kernels = cases.map(
  ([, words], index) => `
  extern "C" __global__ void case${index}(unsigned* v) {
    asm volatile("v_mov_b32 v1, %1 \\n v_mov_b32 v2, %2 \\n v_mov_b32 v3, %3 \\n"
                 ".long ${words} \\n v_mov_b32 %0, v1"
                 : "=v"(v[0]) : "v"(v[0]), "v"(v[1]), "v"(v[2]) : "v1", "v2", "v3");
  }`,
);

describe.skipIf(lacksRocm)('halves of registers on gfx1151', () => {
  const gpu = remoteDevice('gfx1151');

  test.each(cases.map((row, index) => [...row, index]))(
    '%s',
    async (_text, _words, after, index) => {
      const args = { v: arg('f16', encodeFloats('f16', before)) };
      const { v } = await gpu.run({ source: kernels.join('') }, `case${index}`, args, {
        block: [1],
      });
      expect([...decodeFloats('f16', v).subarray(0, 2)]).toEqual(after);
    },
  );
});
