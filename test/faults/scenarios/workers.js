import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { until } from '../../support/promises.js';
import { addonThreads, openFiles } from '../../support/resources.js';
import { prepareSaxpy } from '../../support/saxpy.js';
import { inFour, startWorker } from '../workers.js';
import { values } from '../workload.js';

/** The workers' memory and threads must go, and this thread's device must still work. */
const besideMainThread = (scenario) => async (context) => {
  const device = await context.open();
  const { kernel, args, y } = await prepareSaxpy(device);
  const { reserved } = device.memory.stats();
  await scenario(context);
  context.gpu?.resume();
  await until(() => device.memory.stats().reserved === reserved);
  const count = (wanted) => addonThreads().filter((name) => name === wanted).length;
  await until(() => ['kp-scheduler', 'kp-host-queue'].every((name) => count(name) <= 1));
  kernel.launch(args);
  assert.deepEqual(await values(y), [2, 4, 6]);
};

async function terminateDuring(job, rounds, selector) {
  for (let round = 0; round < rounds; round++) {
    await inFour(async (index) => {
      const { worker, ended } = await startWorker(selector, job);
      await setTimeout((4 * round + index) ** 2);
      await worker.terminate();
      assert.equal((await ended).error, undefined);
    });
  }
}

const terminatedDuring = (job, rounds) =>
  besideMainThread(({ selector }) => terminateDuring(job, rounds, selector));

export const scenarios = {
  'four workers at once each get right answers': besideMainThread(({ selector }) =>
    inFour(async () => {
      const { ended } = await startWorker(selector, 'finishing');
      assert.deepEqual(await ended, { code: 0, error: undefined });
    }),
  ),

  'workers are terminated with work in flight': terminatedDuring('inFlight', 2),
  'workers are terminated while they open, load and dispose': terminatedDuring('opening', 4),
  'workers are terminated while they map memory': terminatedDuring('mapping', 4),
  'workers are terminated while the addon throws': terminatedDuring('refused', 3),

  'workers that are terminated while they read files leave none open': besideMainThread(
    async ({ selector }) => {
      const before = openFiles();
      await terminateDuring('reading', 2, selector);
      assert.ok(openFiles() <= before, `${openFiles() - before} more files are open`);
    },
  ),

  'a worker is terminated at once, even if its device has stalled': besideMainThread(
    async ({ selector, gpu }) => {
      const { worker } = await startWorker(selector, 'inFlight');
      gpu?.pause();
      await setTimeout(50);
      assert.equal(await worker.terminate(), 1);
    },
  ),

  'a worker exits or throws with work in flight': besideMainThread(async ({ selector }) => {
    const endOf = async (job) => (await startWorker(selector, job)).ended;
    const [exited, threw] = await Promise.all(['exiting', 'throwing'].map(endOf));
    assert.deepEqual([exited.code, threw.error.message], [5, 'on purpose']);
  }),
};
