// Resident memory swings by megabytes, which hides a slow leak. The C heap's own count does not.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** @returns {() => number} the bytes that the whole process now holds from malloc */
export function buildHeapMeter() {
  const source = fileURLToPath(new URL('heap_meter.cc', import.meta.url));
  const headers = join(process.execPath, '../../include/node');
  const folder = mkdtempSync(join(tmpdir(), 'kernelpact-'));
  const addon = join(folder, 'heap_meter.node');
  try {
    execFileSync('g++', ['-shared', '-fPIC', `-I${headers}`, source, '-o', addon]);
    return createRequire(import.meta.url)(addon).bytesInUse;
  } finally {
    rmSync(folder, { recursive: true });
  }
}
