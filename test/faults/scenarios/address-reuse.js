// Buffers that are allocated while another thread is in the middle of a free, and get its address.
import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';

const length = 2 ** 24;

const survivesFreeOf =
  (placement) =>
  async ({ open }) => {
    const device = await open();
    device.alloc('u32', length, { placement, zero: false }).dispose();
    const freed = device.memory.trim();
    await setTimeout(50);
    const buffer = device.alloc('u32', length, { zero: false });
    await freed;
    const end = buffer.view(length - 3);
    end.fill(7);
    assert.deepEqual([...(await end.read())], [7, 7, 7]);
  };

export const scenarios = {
  'a buffer survives the free of pinned memory': survivesFreeOf('pinned'),
  'of shared memory': survivesFreeOf('shared'),
  'of device memory': survivesFreeOf('device'),
};
