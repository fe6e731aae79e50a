// Keeps every kind of work in flight until it is terminated.
import { parentPort } from 'node:worker_threads';
import { openDevice } from 'kernelpact';
import { prepareSaxpy } from '../support/saxpy.js';

const device = await openDevice('auto');
const { kernel, args } = await prepareSaxpy(device);
const [stream, sequence] = [device.createStream(), device.createSequence()];
sequence.launch(kernel, args);
await device.alloc('u8', 9, { placement: 'pinned' }).map('write');
parentPort.postMessage('busy');
for (;;) {
  for (let count = 0; count < 1000; count++) kernel.launch(args, { stream });
  const [, uploaded] = await Promise.all([sequence.submit(), device.upload(new Uint8Array(1e7))]);
  uploaded.dispose();
}
