// A backed reservation whose free bytes are not in one piece. The device has no other memory left.
import assert from 'node:assert/strict';
import { mixed, pattern } from '../../../dist/verify/conformance/basic-kernels.js';
import { leaveNoMemory, prepare, scatter, size } from './full-reservation.js';

const bytesOf = (buffers) => buffers.reduce((sum, { byteLength }) => sum + byteLength, 0);

const keepsContents = (placement, gapBytes, lengths) => async (context) => {
  const { device, alloc, allocRest, takeAllElse } = await prepare(context, placement);
  const stream = device.createStream();
  await takeAllElse();
  context.gpu?.pause();
  const buffers = scatter(alloc, gapBytes, lengths);
  const views = buffers.map((buffer) => buffer.view(3, 5));
  const written = buffers.map((buffer, seed) =>
    buffer.write(pattern(buffer.length, seed), { stream }),
  );
  const rest = allocRest();
  assert.equal(bytesOf([...buffers, rest]), size);
  for (const view of views) view.fill(9, { stream });
  context.gpu?.resume();
  await Promise.all(written);

  for (const [seed, buffer] of buffers.entries()) {
    assert.deepEqual(await buffer.read(), pattern(buffer.length, seed).fill(9, 3, 8));
  }
  assert.deepEqual(await rest.read(), new Uint32Array(rest.length));
};

export const scenarios = {
  'buffers move by more than their size': keepsContents('device', 2 ** 20, [1001, 65]),
  'buffers move by less than their size': keepsContents('device', 1_100_000, [490_001, 65]),
  'buffers move by less than a slot of staging': keepsContents('device', 300_000, [700_001, 65]),
  'pinned buffers move': keepsContents('pinned', 2 ** 19, [700_001, 65]),
  'shared buffers move': keepsContents('shared', 2 ** 19, [700_001, 65]),

  async 'sequences follow their buffers, even disposed ones, and a replay in flight is not disturbed'(
    context,
  ) {
    for (const graph of [true, false]) {
      const { device, mix, alloc, allocRest } = await prepare(context);
      const [input, out, filled, copied] = scatter(alloc, 2 ** 18, [100, 100, 100, 100]);
      const [launches, transfers] = [0, 1].map(() => device.createSequence({ graph }));
      await input.write(pattern(100));
      launches.launch(mix, { in: input, out, salt: 1, n: 100 });
      transfers.fill(filled, 6);
      transfers.copy(out, copied);
      const results = [transfers.download(filled), transfers.download(copied)];
      const submit = () => Promise.all([launches.submit(), transfers.submit()]);
      await submit();
      input.dispose();

      context.gpu?.pause();
      const before = submit();
      const rest = allocRest();
      filled.fill(0);
      const after = submit();
      context.gpu?.resume();
      await Promise.all([before, after]);
      const expected = [1, 2, 3].reduce((sum) => mixed(pattern(100), sum, 1), new Uint32Array(100));
      assert.deepEqual(results[1].data, expected);
      assert.deepEqual(await filled.read(), new Uint32Array(100).fill(6));
      assert.deepEqual(await rest.read(), new Uint32Array(rest.length));
      await device.dispose();
    }
  },

  async 'a mapped buffer stays where it is, until the mapping ends'(context) {
    const { alloc, allocRest, takeAllElse } = await prepare(context, 'pinned');
    await takeAllElse();
    const [low, mapped, high] = scatter(alloc, 2 ** 20, [64, 64, 64]);
    await high.write(pattern(64));
    const mapping = await mapped.view(1).map('write');
    assert.throws(allocRest, { code: 'busy', message: /mapped buffer of "slot" must move/ });
    // Each side of it can still be made one piece.
    const sides = [alloc(2 ** 19), alloc(2 ** 19 - 3 * 64)];
    mapping.array.fill(8);
    mapping.dispose();
    for (const buffer of [...sides, low]) buffer.dispose();

    allocRest();
    assert.deepEqual(await mapped.read(), new Uint32Array(64).fill(8, 1));
    assert.deepEqual(await high.read(), pattern(64));
  },

  async "a mapped buffer that is in the way lets the budget's free bytes serve"(context) {
    const { device, alloc, allocRest } = await prepare(context, 'pinned');
    const [mapped] = scatter(alloc, 2 ** 21, [64]);
    const mapping = await mapped.map('write');
    const { reserved } = device.memory.stats();
    const rest = allocRest();
    assert.equal(device.memory.stats().reserved, reserved + rest.byteLength);
    mapping.array.fill(8);
    mapping.dispose();
    assert.deepEqual(await mapped.read(), new Uint32Array(64).fill(8));
  },

  async 'the room for alignment grows with the reservation'(context) {
    const device = await context.open(context.selector, { budget: 2 ** 28 });
    const reservation = await device.memory.reserve(2 ** 27, { backed: true });
    await leaveNoMemory(device, context.gpu);
    const alloc = (bytes) => device.alloc('u8', bytes, { reservation, zero: false });
    const stated = 1024 + 2 ** 27 / 2 ** 18;
    const small = Array.from({ length: stated - 1 }, () => alloc(1));
    const rest = alloc(reservation.bytes - reservation.used);
    assert.equal(bytesOf([...small, rest]), 2 ** 27);

    rest.dispose();
    small.push(...Array.from({ length: 100 }, () => alloc(1)));
    assert.throws(() => alloc(reservation.bytes - reservation.used), {
      code: 'limit-exceeded',
      remedy: /rounded up to 256 bytes/,
    });
  },

  async 'any number of buffers fit if their rounded sizes were reserved'(context) {
    const device = await context.open(context.selector, { budget: 2 ** 26 });
    const reservation = await device.memory.reserve(20_000 * 512, { backed: true });
    await leaveNoMemory(device, context.gpu);
    for (let count = 0; count < 20_000; count++) {
      device.alloc('u8', 257, { reservation, zero: false });
    }
    assert.equal(reservation.used, 20_000 * 257);
  },

  async 'thousands of small buffers need no budget for their alignment'({ open, selector }) {
    const device = await open(selector, { budget: 2 ** 20 });
    const { budget, reserved } = device.memory.stats();
    const reservation = await device.memory.reserve(3000 * 12, { backed: true });
    await device.memory.reserve(budget - reserved - reservation.bytes);
    const buffers = Array.from({ length: 3000 }, () => device.alloc('u32', 3, { reservation }));
    await device.synchronize();
    for (const [index, buffer] of buffers.entries()) buffer.fill(index);
    await device.synchronize();
    for (const [index, buffer] of buffers.entries()) {
      assert.deepEqual([...(await buffer.read())], [index, index, index]);
    }
  },
};
