import { xclbin } from '../npu/support/files.js';
import { copyStream, stream, transfer } from '../npu/support/streams.js';
import { lacksRocm } from '../support/simulator.js';
import { testPage } from './support/page.js';

const transfers = ['read', 'read', 'write'].map((access, buffer) => {
  return { buffer, access, length: 2048 };
});
const increment = (name, step) => `await gpu.compile(
  'extern "C" __global__ void increment(__hip_bfloat16* v) { ((unsigned short*)v)[threadIdx.x] += ${step}; }',
  { entry: 'increment', block: [64], grid: [1],
    args: [{ name: '${name}', type: 'bf16', access: 'readwrite', length: 64 }] })`;

// The files are for npu1, as the page's listing shows.
testPage('docs/npu.md', {
  sim: 'gfx1151,npu1',
  files: {
    'add.xclbin': xclbin(),
    'insts.bin': stream(transfers.flatMap(transfer), { generation: 3 }),
    'copy.bin': copyStream(8192, { generation: 3 }),
    'program.js': `import { openDevice } from 'kernelpact'; await openDevice('npu');`,
  },
  examples: {
    'const add =': { after: 'assert.equal((await sum.read())[4095], 0xffff);' },
    'gpu.createSequence()': {
      replace: {
        'using x =': `
          const [prepare, finish] = [${increment('x', 5)}, ${increment('y', 2)}];
          const transform = await npu.load(await readArtifact('add.xclbin', { insts: 'copy.bin' }), {
            entry: 'MLIR_AIE',
            args: [
              { name: 'x', type: 'bf16', access: 'read', length: 4096 },
              { name: 'y', type: 'bf16', access: 'write', length: 4096 },
            ],
          });
          using x =`,
      },
      after: 'assert.deepEqual([...(await y.view(63, 2).read())], [0xffff - 5 + 2, 0xffff]);',
    },
    'loom-compile': { notRun: 'The Loom compiler is built from its own source.' },
    'kernelpact inspect': { sim: undefined },
    '--npu-trace': { sim: undefined, skip: lacksRocm },
  },
});
