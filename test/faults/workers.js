import { Worker } from 'node:worker_threads';

/** Resolves once the worker is at one of the jobs of busy-worker.js, or has ended. */
export async function startWorker(selector, job) {
  const file = new URL('busy-worker.js', import.meta.url);
  const worker = new Worker(file, { execArgv: [], workerData: { selector, job } });
  let error;
  worker.on('error', (thrown) => {
    error = thrown;
  });
  const ended = new Promise((resolve) => worker.on('exit', (code) => resolve({ code, error })));
  await Promise.race([new Promise((resolve) => worker.once('message', resolve)), ended]);
  return { worker, ended };
}

export const inFour = (action) => Promise.all([0, 1, 2, 3].map(action));
