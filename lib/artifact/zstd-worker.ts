// The thread that decodes zstd. It answers each request in turn.
import { createContext, Script } from 'node:vm';
import { parentPort } from 'node:worker_threads';
import { decompress } from 'fzstd';

export interface ZstdRequest {
  readonly frame: Uint8Array;
  readonly size: number;
}

export type ZstdReply = { readonly data: Uint8Array } | { readonly fault: string };

/** Far slower than the decoder on a loaded machine. */
const leastBytesPerMillisecond = 4096;
const graceMilliseconds = 2000;

const call = new Script('work()');
const context = createContext({ work: undefined });

parentPort?.on('message', ({ frame, size }: ZstdRequest) => {
  const data = new Uint8Array(size);
  // fzstd trusts its tables, and a corrupt one can make it spin. Only a script can be timed out.
  context.work = () => decompress(frame, data);
  try {
    const timeout = graceMilliseconds + Math.ceil(size / leastBytesPerMillisecond);
    call.runInContext(context, { timeout });
    parentPort?.postMessage({ data } satisfies ZstdReply, [data.buffer]);
  } catch (error) {
    parentPort?.postMessage({ fault: (error as Error).message } satisfies ZstdReply);
  } finally {
    context.work = undefined;
  }
});
