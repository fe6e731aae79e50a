// The caller's code runs in the middle of our call, and disposes what the call is using.
import assert from 'node:assert/strict';
import { prepareSaxpy } from '../../support/saxpy.js';
import { values } from '../workload.js';

const disposed = /disposed/;

/** A copy of the object whose property runs `effect` when it is read for the nth time. */
function withGetter(object, key, effect, nth = 1) {
  let reads = 0;
  const get = () => {
    if (++reads === nth) effect();
    return object[key];
  };
  return Object.defineProperty({ ...object }, key, { get, enumerable: true });
}

/** Disposes the buffer, and has its block reused by one that must keep its contents. */
function ambush(device, buffer) {
  const allocate = () => device.alloc(buffer.type, buffer.length, { placement: buffer.placement });
  let heir;
  return {
    spring() {
      buffer.dispose();
      heir ??= allocate();
      heir.fill(42);
    },
    get hasSprung() {
      return heir !== undefined;
    },
    async checkHeir() {
      // A block that was released twice would be handed out again here.
      allocate().fill(1);
      assert.deepEqual(new Set(await heir.read()), new Set([42]));
    },
  };
}

const bufferCalls = {
  write: [['stream', 'signal', 'timeout'], (b, options) => b.write(new Float32Array(3), options)],
  read: [['stream', 'signal', 'timeout'], (b, options) => b.read(undefined, options)],
  map: [['signal', 'timeout'], async (b, options) => (await b.map('write', options)).dispose()],
  fill: [['stream'], (b, options) => b.fill(5, options)],
  copyTo: [['stream'], (b, options, device) => device.alloc('f32', 3).copyTo(b, options)],
  pointerTable: [
    ['placement', 'budget'],
    (b, options, device) => device.pointerTable([b], options),
  ],
};

const deviceCalls = {
  alloc: [['zero', 'stream', 'placement'], (device, options) => device.alloc('u8', 1, options)],
  upload: [['type', 'timeout'], (device, options) => device.upload(Uint8Array.of(1), options)],
  synchronize: [['signal'], (device, options) => device.synchronize(options)],
  ready: [['timeout'], (device, options) => device.stream.ready(options)],
  event: [['timeout'], (device, options) => device.stream.record().synchronize(options)],
  submit: [['timeout'], (device, options) => device.createSequence().submit(options)],
  createSequence: [['graph', 'stream'], (device, options) => device.createSequence(options)],
};

export const scenarios = {
  async 'a launch is refused when a getter disposes a buffer that was read before it'({ open }) {
    const device = await open();
    const { kernel, args } = await prepareSaxpy(device);
    const launchers = [
      (given) => kernel.launch(given),
      (given) => device.createSequence().launch(kernel, given),
      (given) => device.createSequence().launch(kernel, args).update(given),
    ];
    for (const launch of launchers) {
      const y = device.alloc('f32', 3);
      const trap = ambush(device, y);
      assert.throws(
        () => launch(withGetter({ ...args, y }, 'n', trap.spring)),
        /y: .*\[disposed\]/,
      );
      await trap.checkHeir();
    }
    const y = device.alloc('f32', 3);
    const trap = ambush(device, y);
    const options = withGetter({}, 'stream', trap.spring);
    assert.throws(() => kernel.launch({ ...args, y }, options), /\[disposed\]/);
    await trap.checkHeir();
  },

  async 'a launch is refused when a getter disposes its kernel, stream or device'({ open }) {
    for (const victim of ['kernel', 'stream', 'device']) {
      const device = await open();
      const { kernel, args } = await prepareSaxpy(device);
      const parts = { kernel, device, stream: device.createStream() };
      const given = withGetter(args, 'n', () => parts[victim].dispose());
      const message = `The ${victim} has been disposed`;
      assert.throws(() => kernel.launch(given, { stream: parts.stream }), { message });
    }
  },

  async 'a step is refused when a getter disposes its kernel, sequence or device'({ open }) {
    const cases = [
      ...['kernel', 'sequence', 'device'].map((victim) => ['launch', victim]),
      ...['sequence', 'device'].map((victim) => ['update', victim]),
    ];
    for (const [call, victim] of cases) {
      const device = await open();
      const { kernel, args } = await prepareSaxpy(device);
      const sequence = device.createSequence();
      const step = sequence.launch(kernel, args);
      const given = withGetter(args, 'n', () => ({ kernel, sequence, device })[victim].dispose());
      const record = () =>
        call === 'launch' ? sequence.launch(kernel, given) : step.update(given);
      assert.throws(record, { message: `The ${victim} has been disposed` }, `${call}, ${victim}`);
    }
  },

  async 'a getter may reset, submit or update the sequence that is being updated'({ open }) {
    const device = await open();
    const { kernel, args, y } = await prepareSaxpy(device);
    const sequence = device.createSequence();
    const step = sequence.launch(kernel, args);
    step.update(withGetter({ a: 10 }, 'a', () => sequence.submit()));
    await sequence.submit();
    assert.deepEqual(await values(y), [12, 24, 36]);

    const nested = withGetter({ a: 100 }, 'a', () => step.update({ n: 1 }));
    assert.throws(() => step.update(nested), { code: 'busy' });
    await sequence.submit();
    assert.deepEqual(await values(y), [22, 24, 36]);
    assert.throws(() => step.update(withGetter({ a: 1 }, 'a', () => sequence.reset())), disposed);
  },

  async 'a getter that launches the same kernel, or changes its answer, corrupts nothing'({
    open,
  }) {
    const { kernel, args, y } = await prepareSaxpy(await open());
    assert.throws(() => kernel.launch(withGetter(args, 'n', () => kernel.launch(args))), {
      code: 'busy',
    });
    const answers = [3, 1e9];
    kernel.launch(Object.defineProperty({ ...args }, 'n', { get: () => answers.shift() }));
    assert.deepEqual(await values(y), [2, 4, 6]);
  },

  async 'a getter of an option that disposes the buffer harms no other buffer'({ open }) {
    const device = await open();
    for (const [name, [keys, call]] of Object.entries(bufferCalls)) {
      for (const key of keys) {
        for (const nth of [1, 2, 3]) {
          const buffer = device.alloc('f32', 3, { placement: 'pinned' });
          const trap = ambush(device, buffer);
          const outcome = (async () =>
            call(buffer, withGetter({}, key, trap.spring, nth), device))();
          if (nth === 1) await assert.rejects(outcome, disposed, `${name}, ${key}`);
          else await outcome.catch(({ message }) => assert.match(message, disposed));
          if (trap.hasSprung) await trap.checkHeir();
        }
      }
    }
  },

  async 'options are read before the device is checked'({ open }) {
    for (const [name, [keys, call]] of Object.entries(deviceCalls)) {
      for (const key of keys) {
        const device = await open();
        const options = withGetter({}, key, () => device.dispose());
        await assert.rejects(async () => call(device, options), disposed, `${name}, ${key}`);
      }
    }
  },

  async "an array's or a signal's own getters cannot get in between"({ open }) {
    const device = await open();
    const spy = (object, key, trap) => {
      const value = object[key];
      const get = () => {
        trap.spring();
        return value;
      };
      return Object.defineProperty(object, key, { get });
    };
    const array = (trap) => spy(new Float32Array(3), 'length', trap);
    const signal = (trap) => spy(new AbortController().signal, 'aborted', trap);
    const calls = [
      (buffer, trap) => buffer.write(array(trap)),
      (buffer, trap) => buffer.read(array(trap)),
      (buffer, trap) => device.createSequence().upload(buffer, array(trap)),
      (buffer, trap) => device.createSequence().download(buffer, array(trap)),
      (buffer, trap) => buffer.write(new Float32Array(3), { signal: signal(trap) }),
      (buffer, trap) => buffer.map('write', { signal: signal(trap) }),
    ];
    for (const call of calls) {
      const buffer = device.alloc('f32', 3, { placement: 'pinned' });
      const trap = ambush(device, buffer);
      await assert.rejects(async () => call(buffer, trap), disposed, String(call));
      await trap.checkHeir();
    }
  },
};
