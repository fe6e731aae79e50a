// Our requests against those that AMD's XRT 2.25 made for the same programs. docs/npu.md lists the
// differences, each of which is allowed for below.

import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { inCorpus, lacksCorpus } from './support/corpus.js';
import { controlElf, xclbin } from './support/files.js';
import { named, onNpu } from './support/scenario.js';
import { copyStream } from './support/streams.js';

const [dataType, inHeapType] = [1, 3];
const bytesOf = (hex) => Buffer.from(hex, 'hex');
const sha256 = (hex) => createHash('sha256').update(bytesOf(hex)).digest('hex');

/** The words of a packet or a stream, with each address as its buffer's role and an offset. */
function symbolic(hex, buffers) {
  const bytes = Buffer.concat([bytesOf(hex), Buffer.alloc(4)]);
  const data = buffers.filter(({ type }) => type === dataType);
  const nameOf = (value) => {
    const inHeap = buffers.find(({ type, address }) => type === inHeapType && address === value);
    if (inHeap) return `heap(${inHeap.size})`;
    // Descriptors hold addresses as the array sees them, 2 GiB higher.
    for (const aperture of [0, 2 ** 31]) {
      const offsetIn = ({ address }) => value - aperture - address;
      const index = data.findIndex(
        (buffer) => offsetIn(buffer) >= 0 && offsetIn(buffer) < buffer.size,
      );
      if (index >= 0) return `buffer${index}+${aperture + offsetIn(data[index])}`;
    }
  };
  const words = [];
  for (let at = 0; at < bytes.length - 4; at += 4) {
    const name = nameOf(bytes.readUIntLE(at, 6));
    if (name) at += 4;
    words.push(
      name ? `${name} ${bytes.readUInt16LE(at + 2)}` : bytes.readUInt32LE(at).toString(16),
    );
  }
  return words;
}

/** Launches twice, as XRT's client did, and gives the driver's view of it. */
async function ourRun(simulation, program) {
  const { calls } = await onNpu(simulation, program, async (tools, program) => {
    const { file, insts, entry, sizes, isChain } = program;
    const device = await tools.openDevice('npu');
    const args = sizes.map((length, index) => {
      return { name: `buffer${index}`, type: 'u8', access: 'readwrite', length };
    });
    const kernel = await tools.load(device, { file, insts, contract: { entry, args } });
    const values = Object.fromEntries(
      args.map((arg) => [arg.name, device.alloc('u8', arg.length)]),
    );
    const sequence = device.createSequence({ graph: isChain });
    sequence.launch(kernel, values);
    sequence.launch(kernel, values);
    await sequence.submit();
    await device.dispose();
  });
  const submission = named(calls, 'EXEC_CMD').at(-1);
  const listed = bytesOf(submission.listed);
  const buffers = Array.from({ length: listed.length / 24 }, (_, index) => {
    const [type, address, size] = [0, 8, 16].map((at) => listed.readUIntLE(24 * index + at, 6));
    return { type, address, size };
  });
  return { calls, buffers, launch: named(calls, 'run').at(-1) };
}

test.each([
  [
    'a raw stream',
    copyStream(256),
    '30010001,1,3,0,heap(256) 0,100,buffer0+0 0,buffer1+0 0,0,0,0,0,0,0',
  ],
  ['a control ELF', controlElf(), '3a007001,1,heap(160) 0,a0,0,3,0'],
])("the packet for %s has XRT's layout", async (_, insts, expected) => {
  const program = { file: xclbin(), insts, entry: 'MLIR_AIE', sizes: [256, 256], isChain: false };
  const { launch, buffers } = await ourRun({}, program);
  expect(symbolic(launch.packet, buffers).join()).toBe(expected);
});

/** The ranges of each request that hold pointers, handles or counts of handles. */
const variable = {
  CREATE_HWCTX: [[16, 24]],
  CONFIG_HWCTX: [
    [0, 4],
    [8, 16],
  ],
  GET_BO_INFO: [[16, 20]],
  GET_INFO: [[8, 16]],
  EXEC_CMD: [
    [16, 20],
    [24, 28],
    [32, 40],
    [44, 48],
  ],
  DESTROY_HWCTX: [[0, 4]],
  SYNCOBJ_DESTROY: [[0, 4]],
  GEM_CLOSE: [[0, 4]],
  CREATE_BO: [],
};

function fixedPartOf({ call, request, in: hex }) {
  const bytes = bytesOf(hex);
  for (const [start, end] of variable[call]) bytes.fill(0, start, end);
  return `${call} ${Number(request)} ${bytes.toString('hex')}`;
}

describe.skipIf(lacksCorpus)('recorded from XRT', () => {
  test.concurrent.for([
    ['npu1-add-txn', 'insts.bin'],
    ['npu1-add-txn-iova', 'insts.bin'],
    ['npu1-add-elf', 'ctrl.elf'],
    ['npu1-add-chain', 'insts.bin'],
    ['npu1-gemm-512-txn', 'insts.txt'],
    ['npu1-gemm-512-elf', 'ctrl.elf'],
    ['npu2-passthrough-txn', 'insts.bin'],
    ['npu2-attention-fused-elf', 'ctrl.elf'],
    ['npu2-triton-fullelf', undefined],
  ])('%s', async ([name, instsName]) => {
    const trace = JSON.parse(readFileSync(inCorpus(`xrt-traces/${name}.json`), 'utf8'));
    const [file, second] = trace.inputs;
    const [isFull, isChain] = [trace.mode === 'full', trace.mode === 'chain'];
    const ours = await ourRun(
      {
        target: name.startsWith('npu1') ? 'npu1' : 'npu5',
        npu: trace.addressing === 'iova' ? ['iova'] : [],
      },
      {
        file: inCorpus(file),
        insts: instsName && inCorpus(file.replace('design.xclbin', instsName)),
        entry: isFull ? second : 'MLIR_AIE',
        sizes: trace.buffer_sizes,
        isChain,
      },
    );

    // Each of our requests is one that XRT made, but for extra queries and the empty stream.
    const comparable = ({ call }) => call in variable;
    const theirRequests = trace.events.filter(comparable).map(fixedPartOf);
    const isExtraQuery = ({ call, in: hex }) => call === 'GET_INFO' && bytesOf(hex)[0] !== 1;
    const isProbe = ({ call, in: hex }) =>
      isFull && call === 'CREATE_BO' && bytesOf(hex).readUInt32LE(16) === 20;
    for (const request of ours.calls.filter(comparable)) {
      if (isExtraQuery(request) || isProbe(request)) continue;
      expect(theirRequests).toContain(fixedPartOf(request));
    }
    expect(named(ours.calls, 'CREATE_HWCTX')[0].qos).toMatch(/^0{64}$/);
    const theirPdis = named(trace.events, 'CONFIG_HWCTX').flatMap(({ cus = [] }) => cus);
    expect(named(ours.calls, 'CONFIG_HWCTX').map(({ pdi }) => sha256(pdi))).toEqual(
      theirPdis.map((unit) => unit.pdi_sha256),
    );

    const { args, packet } = named(trace.events, 'EXEC_CMD').at(-1);
    const theirBuffers = Object.entries(trace.buffers)
      .filter(([handle, { type }]) => type === inHeapType || args.includes(Number(handle)))
      .map(([, { type, size, address }]) => ({ type, size, address: Number(address) }));
    const start = isChain ? packet.chain[1] : packet;
    const theirWords = symbolic(start.bytes, theirBuffers);
    // As Loom's runtime does, we set the unit mask and leave out the two words that nothing reads.
    const expected = isFull ? ['3b00b001', '1', ...theirWords.slice(2, -1)] : theirWords;
    expect(symbolic(ours.launch.packet, ours.buffers)).toEqual(expected);
    if (start.instructions) {
      expect(symbolic(ours.launch.stream, ours.buffers)).toEqual(
        symbolic(start.instructions, theirBuffers),
      );
    } else {
      expect(sha256(ours.launch.stream)).toBe(start.instructions_sha256);
    }
    if (isChain) {
      // The members' handles come last.
      const [chain] = named(ours.calls, 'chain');
      expect(chain.packet.slice(0, 56)).toBe(packet.bytes.slice(0, 56));
    }
  });
});
