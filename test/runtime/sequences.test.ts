import { expect, test, vi } from 'vitest';
import { holdersOf, openHost, withCode } from '../support/host-device.js';
import { prepareSaxpy } from '../support/saxpy.js';

test('a buffer that an update replaced stays charged for as long as it exists', async () => {
  const device = await openHost();
  const { kernel, args, x, y } = await prepareSaxpy(device);
  const large = device.alloc('f32', 1e6);
  const sequence = device.createSequence();
  const step = sequence.launch(kernel, { ...args, x: large });
  await sequence.submit();
  step.update({ x });
  large.dispose();
  await device.memory.trim();
  expect(holdersOf(device.memory).buffers).toBe(4e6 + 24);
  await sequence.submit();
  await device.memory.trim();
  expect(holdersOf(device.memory).buffers).toBe(24);
  expect([...(await y.read())]).toEqual([2, 4, 6]);
});

test('a wrong step is refused and not recorded, and steps end with a reset', async () => {
  const device = await openHost();
  const { kernel, args, x, y } = await prepareSaxpy(device);
  const sequence = device.createSequence();
  const step = sequence.launch(kernel, args);
  expect(() => sequence.launch(kernel, { ...args, n: 4 })).toThrow('[extent]');
  expect(() => step.update({ alpha: 1 })).toThrow('[unknown]');
  expect(() => sequence.upload(y, x)).toThrow('a pinned or shared buffer');
  await sequence.submit();
  expect([...(await y.read())]).toEqual([2, 4, 6]);
  sequence.reset();
  expect(() => step.update({ a: 1 })).toThrow(expect.objectContaining(withCode('disposed')));
});

test.each(['reset', 'submit', 'update'])(
  'a sequence that is evicted by what its own %s frees lets go of each buffer once',
  async (call) => {
    const mebibyte = 2 ** 20;
    const device = await openHost();
    const { kernel, args, y } = await prepareSaxpy(device);
    const outer = device.memory.createBudget(4 * mebibyte);
    const inner = outer.createBudget(3 * mebibyte);
    const large = device.alloc('f32', mebibyte / 2, { budget: inner });
    const sequence = device.createSequence();
    const step = sequence.launch(kernel, { ...args, y: call === 'update' ? y : large });
    await sequence.submit();
    // In each case only the call itself lets go of the large buffer.
    if (call === 'submit') step.update({ y });
    if (call === 'update') step.update({ y: large });
    large.dispose();
    const resident = { peakBytes: 2 * mebibyte, residentBytes: 2 * mebibyte, load: () => sequence };
    (await outer.lease('model', resident)).dispose();
    await device.synchronize();

    using warn = vi.spyOn(process, 'emitWarning');
    const waiting = inner.reserve(3 * mebibyte);
    await (call === 'update' ? step.update({ y }) : sequence[call]());
    await waiting;
    expect(warn).not.toHaveBeenCalled();
    await expect(sequence.submit()).rejects.toMatchObject(withCode('disposed'));
    y.fill(0);
    for (let count = 0; count < 2; count++) device.alloc('f32', 3).fill(9);
    kernel.launch(args);
    expect([...(await y.read())]).toEqual([2, 4, 6]);
  },
);
