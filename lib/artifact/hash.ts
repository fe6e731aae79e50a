import { createHash } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';

/** A few milliseconds of work. */
const sliceBytes = 2 * 2 ** 20;

/** Lets the event loop turn between slices. Nobody may change `data` meanwhile. */
export async function hashInTurns(algorithm: string, data: Uint8Array): Promise<Buffer> {
  const hash = createHash(algorithm);
  for (let start = 0; start < data.length; start += sliceBytes) {
    if (start > 0) await nextTurn();
    hash.update(data.subarray(start, start + sliceBytes));
  }
  return hash.digest();
}
