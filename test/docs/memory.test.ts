import { testPage } from './support/page.js';

testPage('docs/memory.md', {
  sim: 'gfx1151',
  given: `
    import { type Device, openDevice, type Reservation } from 'kernelpact';
    const [n, bytes, peakBytes] = [1024, 2 ** 20, 2 ** 20];
    const { signal } = new AbortController();
    const loadModel = async (device: Device, reservation: Reservation, _signal: AbortSignal) =>
      device.alloc('f32', 7, { reservation });`,
  examples: {
    'memory.stats()': { after: 'assert.equal(device.memory.stats().budget, 8 * 2 ** 30);' },
    'held.shrink': { after: 'assert.equal(held.bytes, 2 * weights.length);' },
    'memory.lease': { after: 'assert.equal(lease.value.length, 7);' },
    'pinned.map': {
      before: `using pinned = device.alloc('f32', 2, { placement: 'pinned' });`,
      after: 'mapping.dispose(); assert.deepEqual([...(await pinned.read())], [1, 0]);',
    },
  },
});
