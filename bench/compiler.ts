// What `device.compile` costs on the host: with the compiler, from the disk cache, from memory.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Device, defineContract, openDevice } from 'kernelpact';
import { atMost, type Row } from './support/rows.js';
import { median } from './support/timing.js';

const contract = defineContract({
  entry: 'scale',
  args: [
    { name: 'x', type: 'f32', access: 'readwrite', length: 'n' },
    { name: 'n', type: 'u32' },
  ],
  block: [256],
  grid: ['cdiv(n, 256)'],
});

const sources = Array.from(
  { length: 11 },
  (_, factor) => `__global__ void scale(float* x, unsigned n) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] *= ${factor}.5f;
  }`,
);

async function medianTime(device: Device, all: readonly string[]): Promise<number> {
  const times: number[] = [];
  for (const source of all) {
    const start = performance.now();
    const kernel = await device.compile(source, contract);
    times.push(performance.now() - start);
    kernel.dispose();
  }
  return median(times);
}

/** Times the first request for each source in this process, and then repeated ones. */
async function timeRequests(): Promise<{ first: number; repeated: number }> {
  const device = await openDevice('host');
  const first = await medianTime(device, sources);
  const repeated = await medianTime(device, [...sources, ...sources, ...sources]);
  await device.dispose();
  return { first, repeated };
}

const script = fileURLToPath(import.meta.url);

export async function measure(): Promise<Row[]> {
  const folder = mkdtempSync(join(tmpdir(), 'kernelpact-bench-'));
  const inNewProcess = (): Awaited<ReturnType<typeof timeRequests>> => {
    const env = { ...process.env, KERNELPACT_CACHE_DIR: folder };
    const args = [...process.execArgv, script];
    return JSON.parse(execFileSync(process.execPath, args, { env, encoding: 'utf8' }));
  };
  try {
    const [cold, warm] = [inNewProcess(), inNewProcess()];
    console.log(`With the compiler it takes ${Math.round(cold.first)} ms.`);
    return [
      atMost('compile and load, from the disk cache', warm.first, 5, 'ms'),
      atMost('compile and load, from memory', warm.repeated, 5, 'ms'),
    ];
  } finally {
    rmSync(folder, { recursive: true });
  }
}

if (process.argv[1] === script) console.log(JSON.stringify(await timeRequests()));
