// The driver keeps a current device for each thread, and the addon remembers which it chose last.
import assert from 'node:assert/strict';
import { prepareSaxpy } from '../../support/saxpy.js';
import { callsOf, failCall, meddleWithCurrentDevice, statuses } from '../../support/spy/spy.js';
import { everyKindOfWork, values } from '../workload.js';

/** Enough launches that the scheduler's thread issues some for each device, turn about. */
async function workOnBoth(open, gpus) {
  const devices = [await open('gpu:0'), await open('gpu:1')];
  const prepared = await Promise.all(devices.map(prepareSaxpy));
  for (const gpu of gpus) gpu.pause();
  for (let count = 0; count < 1000; count++) {
    for (const { kernel, args } of prepared) {
      kernel.launch(args);
      if (count % 10 === 0) kernel.launch({ ...args, a: 0 });
    }
  }
  for (const gpu of gpus) gpu.resume();
  await Promise.all(['gpu:0', 'gpu:1', 'gpu:0'].map((id) => everyKindOfWork(() => open(id))));
  for (const { y } of prepared) assert.deepEqual(await values(y), [2000, 4000, 6000]);
}

export const scenarios = {
  async "every call on a stream, from any thread, finds the stream's device current"({
    open,
    gpus,
  }) {
    const calls = await callsOf(() => workOnBoth(open, gpus));
    assert.equal(calls.strayCalls, undefined);
  },

  async 'results are right when another library keeps changing the current device'({ open, gpus }) {
    const stop = meddleWithCurrentDevice();
    const calls = await callsOf(() => workOnBoth(open, gpus)).finally(stop);
    assert.ok(calls.strayCalls > 0);
  },

  async 'a driver that minds such a change is given the device again, and the call repeated'({
    open,
  }) {
    const { kernel, args, y } = await prepareSaxpy(await open());
    kernel.launch(args);
    failCall('hipModuleLaunchKernel', 1, statuses.invalidHandle);
    const calls = await callsOf(() => kernel.launch(args));
    assert.deepEqual(calls, { hipSetDevice: 1, hipModuleLaunchKernel: 2, hipGetLastError: 1 });
    assert.deepEqual(await values(y), [4, 8, 12]);
  },
};
