// Programs that others built with AMD's compilers, run unchanged and held to their maths.
import { describe, expect, test } from 'vitest';
import { inCorpus, lacksCorpus, skipIfNotMade } from '../support/corpus.js';
import { streamOf } from '../support/designs.js';
import {
  floorToBfloat,
  fromBfloat,
  matrixProduct,
  randomBfloats,
  randomIntegers,
} from '../support/numbers.js';
import { runProgram } from '../support/run.js';
import { register, write } from '../support/streams.js';

const rounded = (float) => fromBfloat(floorToBfloat(float));

const lanewise = (length, count, formula) => ({
  inputs: (seed) => Array.from({ length: count }, (_, at) => randomBfloats(length, seed + at)),
  expected: (...inputs) =>
    inputs[0].map((_, at) =>
      floorToBfloat(formula(...inputs.map((lanes) => fromBfloat(lanes[at])))),
    ),
});

/** Triton's kernels take floats, and round the factors of a product to bf16. */
const floats = (count, formula) => ({
  inputs: (seed) =>
    Array.from({ length: count }, (_, at) =>
      Float32Array.from(randomIntegers(Int32Array, 32768, 1e6, seed + at), (n) => n / 1e5),
    ),
  expected: (...inputs) => inputs[0].map((_, at) => formula(...inputs.map((lanes) => lanes[at]))),
});

const product = (rows, depth, columns) => ({
  inputs: (seed) => [
    randomIntegers(Int16Array, rows * depth, 1000, seed),
    randomIntegers(Int16Array, depth * columns, 1000, seed + 1),
  ],
  expected: (a, b) => Int32Array.from(matrixProduct(a, b, [rows, depth, columns])),
});

const words = (length, formula) => ({
  inputs: (seed) => [randomIntegers(Int32Array, length, 2 ** 30, seed)],
  expected: (input) => input.map(formula),
});

const wordProducts = (length) => ({
  inputs: (seed) => [seed, seed + 1].map((at) => randomIntegers(Int32Array, length, 2 ** 30, at)),
  expected: (a, b) => a.map((word, at) => Math.imul(word, b[at])),
});

const iron = ['design.xclbin', 'insts.bin'];
const ironText = ['design.xclbin', 'insts.txt'];
const triton = ['design.pdi', 'insts.bin'];

function programOf(folder, [file, insts, entry], launches, outputBytes) {
  const path = (name) => name && inCorpus(`${folder}/${name}`);
  const target = folder.startsWith('npu1') ? 'npu1' : 'npu5';
  return [{ target }, { file: path(file), insts: path(insts), entry, launches, outputBytes }];
}

/** The AIE2P product was published without its stream. This one follows the design's MLIR. */
function streamForProduct() {
  const columns = [0, 1, 2, 3];
  const [parameters, startLock] = [11532, 0x1f000];
  const startCores = columns.flatMap((column) =>
    [2, 3, 4, 5].flatMap((row) => [
      write(register(column, parameters, row), 4),
      write(register(column, parameters + 4, row), 1),
      write(register(column, startLock, row), 1),
    ]),
  );
  // Each moves four tiles of 64 by 64. The steps count words, and the offsets bytes.
  const tiles = (step) => ({ length: 8192, wraps: [32, 64], steps: [1, 128, step] });
  const transfers = columns.flatMap((column) => [
    { column, buffer: 2, access: 'write', offset: 128 * column, ...tiles(8192) },
    { column, buffer: 0, access: 'read', offset: 32768 * column, ...tiles(32) },
    { column, buffer: 1, access: 'read', channel: 1, offset: 128 * column, ...tiles(8192) },
  ]);
  return streamOf('npu5', transfers, startCores);
}

describe.skipIf(lacksCorpus)('public programs', () => {
  test.for([
    ['npu1-iron-add', iron, lanewise(4096, 2, (a, b) => a + b)],
    ['npu1-iron-add', ['design.xclbin', 'ctrl.elf'], lanewise(4096, 2, (a, b) => a + b)],
    ['npu1-iron-add-add', iron, lanewise(4096, 3, (a, b, c) => rounded(a + b) + c)],
    ['npu1-iron-gemv-288', ironText, product(288, 288, 1)],
    ['npu1-iron-gemm-256', ironText, product(256, 256, 256)],
    ['npu1-iron-gemm-512', ironText, product(512, 512, 512)],
    ['npu1-iree-addone', ['design.pdi', 'insts.txt'], words(1024, (word) => word + 1)],
    ['npu2-iron-passthrough', iron, words(4096, (word) => word)],
    ['npu2-triton-pdi', triton, floats(2, (a, b) => rounded(a) * rounded(b))],
    ['npu2-triton-sub', triton, floats(2, (a, b) => a - b)],
    ['npu2-triton-square', triton, floats(1, (a) => rounded(a) ** 2)],
    [
      'npu2-triton-fullelf',
      ['design.elf', undefined, 'main:square_kernel'],
      floats(1, (a) => rounded(a) ** 2),
    ],
    ['npu2-loom-mul', ['npu5.xdna', undefined, 'mul_i32'], wordProducts(16)],
  ])('%s gives exact results, twice', async ([folder, files, { inputs, expected }], context) => {
    skipIfNotMade(context, `${folder}/${files[1] ?? files[0]}`);
    const launches = [inputs(1), inputs(5)];
    const wanted = launches.map((launch) => expected(...launch));
    const { outputs, failure, stderr } = await runProgram(
      ...programOf(folder, files, launches, wanted[0].byteLength),
    );
    expect(failure, stderr).toBeUndefined();
    for (const [launch, values] of wanted.entries()) {
      const actual = new values.constructor(outputs[launch]);
      const wrong = values.findIndex((value, at) => value !== actual[at]);
      expect(wrong, `${actual[wrong]}, not ${values[wrong]}`).toBe(-1);
    }
  });

  test("AIE2P's bf16 product of 256³ on 16 cores is exact, with a stream of ours", async () => {
    // These integers and their sums are exact in bf16, in any order.
    const [a, b] = [1, 2].map((seed) => randomIntegers(Int32Array, 65536, 2, seed));
    const launches = [[a, b].map((matrix) => Uint16Array.from(matrix, floorToBfloat))];
    const [simulation, program] = programOf('npu2-iron-gemm-256', iron, launches, 131072);
    const { outputs, stderr } = await runProgram(simulation, {
      ...program,
      insts: streamForProduct(),
    });
    const product = Array.from(new Uint16Array(outputs[0]), fromBfloat);
    const expected = matrixProduct(a, b, [256, 256, 256]);
    expect(
      expected.findIndex((value, at) => value !== product[at]),
      stderr,
    ).toBe(-1);
  });

  test.each([
    ['npu2-triton-div', triton, 2, ['inv']],
    ['npu2-iron-attention-fused', iron, 3, ['vexp2', 'vmov from the cascade']],
  ])('%s stops at what the audit lists', async (folder, files, count, missing) => {
    const inputs = lanewise(65536, count).inputs(1);
    const [simulation, program] = programOf(folder, files, [inputs], 131072);
    const { failure, faults, gaps } = await runProgram({ ...simulation, audit: true }, program);
    for (const name of missing) {
      expect(gaps).toContain(`the simulated NPU lacks the instruction ${name}`);
    }
    expect(failure).toBeDefined();
    expect(gaps).toContain(faults[0].message.split(', which')[0]);
  });
});
