import assert from 'node:assert/strict';
import { constants } from 'node:os';
import { until } from '../../support/promises.js';
import { addonThreads, openFiles } from '../../support/resources.js';
import { callsOf, failCall } from '../../support/spy/spy.js';
import { everyKindOfWork, openAfresh, surviveOneFailure } from '../workload.js';

const { EAGAIN, EMFILE, ENOMEM, ENOSPC } = constants.errno;

const refusals = {
  aligned_alloc: [ENOMEM, /^out-of-memory/],
  mmap: [ENOMEM, /^out-of-memory/],
  mmap64: [ENOMEM, /^out-of-memory/],
  memfd_create: [EMFILE, /load the host image: Too many open files/],
  write: [ENOSPC, /load the host image: No space left/],
  pthread_create: [EAGAIN, /start a thread.*limit on processes/s],
};

const deviceThreads = () => addonThreads().filter((name) => /load|cleanup|host-queue/.test(name));

export const scenarios = {
  // First, so that the threads that last as long as the process have yet to start.
  async 'each thread of a fresh process fails to start in turn'({ selector }) {
    const [status, expected] = refusals.pthread_create;
    let device;
    for (let nth = 1; !device; nth++) {
      const callOff = failCall('pthread_create', Math.ceil(nth / 2), status);
      device = await openAfresh(selector).catch(({ code, message }) => {
        assert.match(`${code}: ${message}`, expected);
      });
      callOff();
    }
    // Large enough for the threads that copy, which it can do without.
    const data = new Uint8Array(2 ** 21).fill(9);
    const pinned = device.alloc('u8', data.length, { placement: 'pinned', zero: false });
    const callOff = failCall('pthread_create', 1, status);
    await pinned.write(data);
    callOff();
    assert.deepEqual(await pinned.read(), data);
    await device.dispose();
  },

  async 'each call fails in turn: one clear error at most, the step then works, nothing leaks'({
    selector,
  }) {
    const job = () => everyKindOfWork(() => openAfresh(selector));
    await job();
    const files = openFiles();
    const calls = await callsOf(job);
    assert.ok(calls.pthread_create >= 2 && (calls.mmap || calls.mmap64), JSON.stringify(calls));
    for (const [name, count] of Object.entries(calls)) {
      const [status, expected] = refusals[name];
      let errors = 0;
      for (let nth = 1; nth <= count; nth++) {
        const callOff = failCall(name, nth, status);
        errors += await surviveOneFailure(selector, expected, `call ${nth} of ${name}`);
        callOff();
      }
      // An allocation is tried again if there is a pool to give back first.
      assert.ok(errors > 0 || name.startsWith('mmap'), `no failure of ${name} came through`);
    }
    await until(() => deviceThreads().length === 0);
    assert.equal(openFiles(), files);
  },

  async 'disposing needs no new thread'({ selector }) {
    const device = await openAfresh(selector);
    const buffer = await device.upload(Uint8Array.of(1));
    await until(() => !addonThreads().some((name) => /load|discovery/.test(name)));
    const calls = await callsOf(async () => {
      buffer.dispose();
      await device.dispose();
    });
    assert.equal(calls.pthread_create, undefined);
  },
};
