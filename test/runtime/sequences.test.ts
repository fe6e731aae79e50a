import { expect, test } from 'vitest';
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
