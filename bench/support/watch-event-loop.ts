// Preloaded into a process. It samples from the first SIGUSR2, and prints at the second.
import { openSync, readSync } from 'node:fs';
import { createHistogram, monitorEventLoopDelay } from 'node:perf_hooks';

/** The time between ticks of a 1 ms timer, at p99, in milliseconds. */
export interface LoopDelays {
  readonly delay: number;
  /** In the thread's CPU time, which leaves out waits for a core that other processes have. */
  readonly ownWork: number;
}

const delays = monitorEventLoopDelay({ resolution: 1 });
const ownWork = createHistogram();
const schedstat = openSync('/proc/thread-self/schedstat', 'r');
const text = Buffer.alloc(64);

function nanosecondsOnCpu(): number {
  readSync(schedstat, text, 0, text.length, 0);
  return Number.parseInt(text.toString('latin1'), 10);
}

process.once('SIGUSR2', () => {
  let last = nanosecondsOnCpu();
  const timer = setInterval(() => {
    const now = nanosecondsOnCpu();
    ownWork.record(Math.max(now - last, 1));
    last = now;
  }, 1);
  delays.enable();
  process.once('SIGUSR2', () => {
    clearInterval(timer);
    const [delay, own] = [delays.percentile(99) / 1e6, ownWork.percentile(99) / 1e6];
    console.log(JSON.stringify({ delay, ownWork: own } satisfies LoopDelays));
  });
});
