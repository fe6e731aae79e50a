import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { expect, test } from 'vitest';
import { holdersOf, openHost } from '../support/host-device.js';
import { runModule } from '../support/node.js';
import { staysPending, until } from '../support/promises.js';

/** Resolves when the body has run. The worker then stays alive, holding what it took. */
async function startWorker(body) {
  const source = `
    import { parentPort } from 'node:worker_threads';
    import { openDevice } from '${new URL('../../dist/index.js', import.meta.url)}';
    const device = await openDevice('host');
    ${body}
    parentPort.on('message', () => {}).postMessage('done');`;
  const worker = new Worker(new URL(`data:text/javascript,${encodeURIComponent(source)}`));
  await once(worker, 'message');
  return worker;
}

test("workers share the ledger, and a terminated worker's bytes come back", async () => {
  const { memory } = await openHost({ budget: 1000 });
  const worker = await startWorker(`
    globalThis.held = [await device.memory.reserve(500, { label: 'worker' }), device.alloc('u8', 300)];
    device.memory.reserve(1000);`);
  expect(holdersOf(memory)).toEqual({ worker: 500, buffers: 300 });
  const waiting = memory.reserve(1000);
  expect(await staysPending(waiting)).toBe(true);
  await worker.terminate();
  expect((await waiting).bytes).toBe(1000);
});

test("a worker's pool is given up for another thread's reservation", async () => {
  const { memory } = await openHost({ budget: 1000 });
  const worker = await startWorker(`device.alloc('u8', 200).dispose();`);
  expect(memory.stats().reserved).toBe(200);
  expect((await memory.reserve(1000)).bytes).toBe(1000);
  await worker.terminate();
});

test('a waiting worker is granted what the main thread frees', async () => {
  const { memory } = await openHost({ budget: 1000 });
  const held = memory.tryReserve(1000);
  const started = startWorker(
    `globalThis.held = await device.memory.reserve(700, { label: 'late' });`,
  );
  await until(() => memory.stats().waiting === 1);
  held.dispose();
  const worker = await started;
  expect(holdersOf(memory)).toEqual({ late: 700 });
  await worker.terminate();
});

test('garbage collection gives back what was never disposed, but not what a view still uses', async () => {
  const script = `
    import { setTimeout } from 'node:timers/promises';
    import { openDevice } from 'kernelpact';
    import { prepareSaxpy } from './test/support/saxpy.js';
    const device = await openDevice('host');
    const view = device.alloc('u8', 77).view(1);
    await (async () => {
      const { kernel, args } = await prepareSaxpy(device);
      kernel.launch(args, { stream: device.createStream() });
      const sequence = device.createSequence();
      sequence.launch(kernel, args);
      await sequence.submit();
      device.alloc('u8', 10, { reservation: await device.memory.reserve(5000) });
    })();
    for (let round = 0; round < 50 && device.memory.stats().reserved > 77; round++) {
      gc();
      await setTimeout(10);
      await device.memory.trim();
    }
    console.log(JSON.stringify([device.memory.stats().holders, (await view.read()).length]));`;
  const { stdout, stderr } = await runModule(script, ['--expose-gc']);
  expect(JSON.parse(stdout), stderr).toEqual([[{ label: 'buffers', bytes: 77 }], 76]);
});
