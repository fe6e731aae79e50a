// Runs under the simulator, and prints the speed of a GEMM in tiles of shared memory.
import { defineContract, openDevice } from 'kernelpact';
import { simulatedGpu } from 'kernelpact/testing';

export interface Speed {
  /** Of wave instructions, for each second of the process's CPU time. */
  readonly millionsPerCore: number;
  readonly busyCores: number;
}

const source = `
extern "C" __global__ void gemm(const float* a, const float* b, float* c, int n) {
  __shared__ float left[16][16], right[16][16];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
  float sum = 0;
  for (int start = 0; start < n; start += 16) {
    left[y][x] = a[row * n + start + x];
    right[y][x] = b[(start + y) * n + column];
    __syncthreads();
    for (int k = 0; k < 16; ++k) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * n + column] = sum;
}`;

const contract = defineContract({
  entry: 'gemm',
  args: [
    { name: 'a', type: 'f32', access: 'read', length: 'n * n' },
    { name: 'b', type: 'f32', access: 'read', length: 'n * n' },
    { name: 'c', type: 'f32', access: 'write', length: 'n * n' },
    { name: 'n', type: 'i32' },
  ],
  requires: ['n % 16 == 0'],
  block: [16, 16],
  grid: ['n / 16', 'n / 16'],
});

const n = 768;
const rounds = 7;

await using device = await openDevice('amd');
using kernel = await device.compile(source, contract);
using a = await device.upload(Float32Array.from({ length: n * n }, (_, at) => Math.floor(at / n)));
using b = await device.upload(Float32Array.from({ length: n * n }, (_, at) => (at % n) % 5));
using c = device.alloc('f32', n * n);
await device.synchronize();

async function timeOnce(): Promise<Speed> {
  const instructions = () => simulatedGpu().stats().instructions;
  const [counted, cpu, started] = [instructions(), process.cpuUsage(), performance.now()];
  kernel.launch({ a, b, c, n });
  await device.synchronize();
  const { user, system } = process.cpuUsage(cpu);
  return {
    millionsPerCore: (instructions() - counted) / (user + system),
    busyCores: (user + system) / 1000 / (performance.now() - started),
  };
}

const runs: Speed[] = [];
for (let round = 0; round < rounds; round++) runs.push(await timeOnce());
if ((await c.read()).some((value, at) => value !== n * Math.floor(at / n) * ((at % n) % 5))) {
  throw new Error('The product is wrong');
}
const medianOf = (key: keyof Speed) =>
  runs.map((run) => run[key]).sort((x, y) => x - y)[rounds >> 1];
console.log(
  JSON.stringify({
    millionsPerCore: medianOf('millionsPerCore'),
    busyCores: medianOf('busyCores'),
  }),
);
