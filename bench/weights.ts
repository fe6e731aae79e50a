// The host memory that loading weights takes, beyond the buffer that they go into. Each load is a
// fresh process, which reads a sparse file's tensors into one buffer in turn.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { openDevice } from 'kernelpact';
import { openWeights } from 'kernelpact/inference';
import { atMost, type Row } from './support/rows.js';

type Target = 'f32' | 'f16';

interface Cost {
  readonly extraBytes: number;
  readonly seconds: number;
}

/** Larger than the target, so that holding even one tensor whole would miss it. */
const tensorBytes = 2 ** 29;
const tensorLength = tensorBytes / Float32Array.BYTES_PER_ELEMENT;
const thisFile = fileURLToPath(import.meta.url);

function writeSparseFile(path: string, tensors: number): void {
  const entries = Array.from({ length: tensors }, (_, index) => {
    const offsets = [index * tensorBytes, (index + 1) * tensorBytes];
    return [`t${index}`, { dtype: 'F32', shape: [tensorLength], data_offsets: offsets }];
  });
  const header = Buffer.from(JSON.stringify(Object.fromEntries(entries)));
  const length = new Uint8Array(BigUint64Array.of(BigInt(header.length)).buffer);
  writeFileSync(path, Buffer.concat([length, header]));
  truncateSync(path, length.length + header.length + tensors * tensorBytes);
}

async function load(path: string, type: Target): Promise<Cost> {
  await using device = await openDevice(process.env.KERNELPACT_BENCH_DEVICE ?? 'auto');
  const buffer = device.alloc(type, tensorLength);
  // Makes the host's pages resident before the count starts.
  buffer.fill(1);
  await device.synchronize();
  const [before, start] = [process.memoryUsage.rss(), performance.now()];
  const weights = await openWeights(path);
  await Promise.all([...weights.tensors.keys()].map((name) => weights.readInto(name, buffer)));
  const seconds = (performance.now() - start) / 1000;
  return { extraBytes: 1024 * process.resourceUsage().maxRSS - before, seconds };
}

export async function measure(): Promise<Row[]> {
  const folder = mkdtempSync(join(tmpdir(), 'kernelpact-bench-'));
  const path = join(folder, 'model.safetensors');
  const rowOf = (tensors: number, type: Target): Row => {
    writeSparseFile(path, tensors);
    const output = execFileSync(process.execPath, [thisFile, path, type], { encoding: 'utf8' });
    const { extraBytes, seconds }: Cost = JSON.parse(output);
    const gibibytes = (tensors * tensorBytes) / 2 ** 30;
    const what = `extra memory, ${gibibytes} GiB of f32 to ${type} in ${seconds.toFixed(1)} s`;
    return atMost(what, extraBytes / 2 ** 20, 256, 'MiB');
  };
  try {
    return [rowOf(1, 'f32'), rowOf(12, 'f32'), rowOf(12, 'f16')];
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const [script, path, type] = process.argv.slice(1);
if (script === thisFile && path) console.log(JSON.stringify(await load(path, type as Target)));
