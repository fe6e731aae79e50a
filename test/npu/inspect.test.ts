import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { defineContract, readArtifact } from 'kernelpact';
import { afterAll, describe, expect, test } from 'vitest';
import { draft, inspect, inspectJson } from '../artifact/support/cli.js';
import { inCorpus, lacksCorpus, skipIfNotMade } from './support/corpus.js';
import { controlElf, loomImage, xclbin } from './support/files.js';
import { stream, transfer } from './support/streams.js';

const folder = mkdtempSync(join(tmpdir(), 'kernelpact-npu-'));
afterAll(() => rmSync(folder, { recursive: true }));

function saved(name, bytes) {
  writeFileSync(join(folder, name), bytes);
  return join(folder, name);
}

const transfers = [
  { buffer: 0, access: 'read', length: 8 },
  { buffer: 2, access: 'write', length: 4, offset: 64 },
];
const insts = saved('insts.bin', stream(transfers.flatMap(transfer)));
const pair = [saved('one.xclbin', xclbin()), '--insts', insts];

test('shows the ranges, and what their proof assumes', () => {
  expect(inspectJson(...pair)).toMatchObject({
    format: 'xclbin',
    generation: 'npu2',
    proof: 'proved',
    buffers: [
      { index: 0, access: 'read', start: 0, bytes: 32 },
      { index: 2, access: 'write', start: 64, bytes: 80 },
    ],
  });
  expect(inspect(...pair).stdout).toMatch(/2 +write +64 +80\n\nA proof assumes:(\n {2}.+){3}\n$/);
  expect(inspect(insts).stdout).toMatch(/not provable: its PDI/);
});

test('drafts a complete contract, or one with marks where there is no proof', () => {
  expect(defineContract(draft(...pair))).toMatchObject({
    entry: 'MLIR_AIE',
    args: [
      { access: 'read', type: 'u8', length: 32 },
      { access: 'write', type: 'u8', length: 80, offset: 16, partial: true },
    ],
    columns: 4,
    sha256: [expect.any(String), expect.any(String)],
  });
  expect(() => defineContract(draft(insts))).toThrow(/mark left in a draft/);
  const { args } = draft(saved('ctrl.elf', controlElf(transfers)));
  expect(args).toMatchObject([{ name: 'buffer0' }, { name: 'buffer2', offset: 16 }]);
});

test('asks which of several programs to draft', () => {
  const two = [saved('two.xclbin', xclbin({ names: ['left', 'right'] })), '--insts', insts];
  expect(inspect('--draft', ...two)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('left, right'),
  });
  expect(draft(...two, '--kernel', 'right').entry).toBe('right');
});

test("shows a Loom image's profile and bindings", () => {
  expect(inspectJson(saved('copy.xdna', loomImage({ declared: 512 })))).toMatchObject({
    format: 'loom',
    name: 'copy',
    profile: 'amd.xdna.strix_halo.17f0_11',
    bindings: [
      { index: 0, access: 'read', bytes: 512, align: 64 },
      { index: 1, access: 'write', bytes: 512, align: 64 },
    ],
  });
});

describe.skipIf(lacksCorpus)('public programs', () => {
  const source = (name) =>
    name?.endsWith('.b64')
      ? Buffer.from(readFileSync(inCorpus(name), 'utf8'), 'base64')
      : inCorpus(name);
  const read = (file, second) => readArtifact(source(file), { insts: source(second) });
  const misc = 'npu2-ryzenai-misc';

  // The last buffer is written and the others are read. The sizes are those of the sources, except
  // for Triton's, which are not published, and SiLU's, which are twice what its shape implies.
  test.for([
    ['npu1-iron-add', 'design.xclbin', 'insts.bin', [8192, 8192, 8192]],
    ['npu1-iron-add', 'design.xclbin', 'ctrl.elf', [8192, 8192, 8192]],
    ['npu1-iron-gemm-256', 'design.xclbin', 'insts.txt', [131072, 131072, 262144]],
    ['npu1-iron-gemm-512', 'design.xclbin', 'insts.txt', [524288, 524288, 1048576]],
    ['npu1-iron-gemm-512', 'design.xclbin', 'ctrl.elf', [524288, 524288, 1048576]],
    ['npu1-iree-addone', 'design.pdi', 'insts.txt', [4096, 4096]],
    ['npu2-iron-passthrough', 'design.xclbin', 'insts.bin', [16384, 16384]],
    ['npu2-iron-attention-fused', 'design.xclbin', 'insts.bin', Array(4).fill(131072)],
    ['npu2-iron-attention-fused', 'design.xclbin', 'ctrl.elf', Array(4).fill(131072)],
    ['npu2-triton-pdi', 'design.pdi', 'insts.bin', [131072, 131072, 131072]],
    ['npu2-triton-fullelf', 'design.elf', undefined, [131072, 131072]],
    ['npu2-loom-mul', 'npu4.xdna', undefined, [64, 64, 64]],
    ['npu2-loom-mul', 'npu5.xdna', undefined, [64, 64, 64]],
    [misc, 'two-kernels.xclbin', 'silu-1x11008.insts.bin', [44032, 44032]],
  ])('%s: %s with %s', async ([name, file, second, sizes], context) => {
    skipIfNotMade(context, `${name}/${second ?? file}`);
    const { programs } = await read(`${name}/${file}`, second && `${name}/${second}`);
    const buffers = sizes.map((bytes, index) => {
      return { index, access: index === sizes.length - 1 ? 'write' : 'read', start: 0, bytes };
    });
    for (const program of programs) {
      expect(program).toMatchObject({ generation: name.slice(0, 4), proof: 'proved', buffers });
    }
  });

  test.for([
    ['npu2-aiebu-ctrlpkt/ml_txn.b64', undefined, /PDI/],
    ['npu2-iron-passthrough/design.xclbin', 'npu2-aiebu-ctrlpkt/ml_txn.b64', /control packets/],
    ['npu2-iron-passthrough/design.xclbin', 'npu2-aiebu-ctrlpkt/ctrl.elf', /\.ctrldata/],
    [`${misc}/two-kernels.xclbin`, `${misc}/conv.insts.bin`, /0x86/],
  ])('%s with %s is not provable', async ([file, second, reason], context) => {
    skipIfNotMade(context, second);
    const { programs } = await read(file, second);
    expect(programs[0]).toMatchObject({ reason: expect.stringMatching(reason), buffers: [] });
  });

  test("a Versal's boot image is refused by name", async () => {
    await expect(read('versal-vck190-boot/design.pdi')).rejects.toMatchObject({
      code: 'unsupported',
      message: expect.stringContaining('booting a Versal'),
    });
  });

  test("Riallto's early encoding is refused by name", async () => {
    const files = ['xclbin', 'seq'].map((ending) => `npu1-riallto-legacy/design.${ending}`);
    await expect(read(...files)).rejects.toThrow(/Riallto/);
  });
});
