import { describe, expect, test } from 'vitest';
import { lacksRocm } from '../support/simulator.js';
import { range } from './support/numbers.js';
import { arg, kernelSource, remoteDevice, waveSizeOf } from './support/remote-device.js';

const code = { source: kernelSource('access') };
const bytes = (length) => arg('u8', Uint8Array.from(range(length)));
const words = (length) => arg('u32', Uint32Array.from(range(length)));
const int = (value) => arg('i32', value);

describe.skipIf(lacksRocm).each(['gfx1151', 'gfx942', 'gfx90a'])('on %s', (target) => {
  const gpu = remoteDevice(target);

  /** The launch's one fault, or undefined. */
  async function faultOf(...launch) {
    const { faults } = await gpu.attempt(code, ...launch);
    expect(faults.length).toBeLessThan(2);
    return faults[0];
  }

  function copy({ n = 301, fromShift = 0, toShift = 0, watch = undefined } = {}) {
    const shifts = { fromShift: int(fromShift), toShift: int(toShift) };
    const args = { from: bytes(301), to: bytes(301), n: int(n), ...shifts };
    return faultOf('copy', args, { block: [128], grid: [40], watch });
  }

  describe('an access outside its allocation', () => {
    test('by one byte names the kernel, instruction, block, lane and address', async () => {
      expect(await copy()).toBeUndefined();
      const fault = await copy({ toShift: 1 });
      expect(fault).toMatchObject({
        rule: 'out-of-bounds',
        kernel: 'copy',
        instruction: expect.stringMatching(/^global_store_(b8|byte) /),
        block: [2, 0, 0],
        thread: [44, 0, 0],
        lane: 44 % waveSizeOf(target),
        space: 'global',
        access: 'write',
        bytes: 1,
      });
      expect(BigInt(fault.address) % 4096n).toBe(301n);
      expect(fault.message).toContain('offset 301 of an allocation of 301 bytes');
    });

    test('is caught before the start, and far away', async () => {
      expect((await copy({ fromShift: -1 })).message).toMatch(/1-byte read .* offset -1 of/);
      expect((await copy({ fromShift: 2 ** 20 })).message).toContain(`offset ${2 ** 20} of`);
    });

    test('is reported for the first of many blocks that make one', async () => {
      expect(await copy({ n: 5000 })).toMatchObject({ block: [2, 0, 0], thread: [45, 0, 0] });
    });

    test('is caught when only the end of a vector sticks out', async () => {
      const fault = await faultOf('copyVectors', { from: bytes(1023), to: bytes(1024) });
      expect(fault).toMatchObject({ access: 'read', bytes: 16, thread: [63, 0, 0] });
    });

    test('is caught in an atomic, as is one that is not aligned', async () => {
      const count = (offset) => faultOf('count', { counters: words(4), byteOffset: int(offset) });
      expect(await count(12)).toBeUndefined();
      expect(await count(16)).toMatchObject({ rule: 'out-of-bounds', access: 'atomic' });
      expect((await count(2)).message).toContain('is not aligned');
    });

    test('is caught in a scalar load', async () => {
      const read = (at) => faultOf('readUniform', { from: words(5), out: words(64), at: int(at) });
      expect(await read(4)).toBeUndefined();
      const fault = await read(5);
      expect(fault.instruction).toMatch(/^s_load/);
      expect(fault.lane).toBeUndefined();
    });

    test('is caught in shared memory', async () => {
      const use = (shift) =>
        faultOf('useShared', { out: words(64), shift: int(shift) }, { sharedBytes: 256 });
      expect(await use(0)).toBeUndefined();
      expect(await use(1)).toMatchObject({ space: 'shared', address: '0x100', thread: [63, 0, 0] });
      expect(await use(-1)).toMatchObject({ space: 'shared', thread: [0, 0, 0] });
    });

    test('is caught in private memory', async () => {
      const use = (index) => faultOf('usePrivate', { out: words(64), index: int(index) });
      expect(await use(63)).toBeUndefined();
      expect(await use(80)).toMatchObject({ space: 'private', access: 'write' });
    });
  });

  test('a load that the compiler widened is not accused, but a short buffer is', async () => {
    const args = { three: words(3), one: arg('u8', Uint8Array.of(40)), out: words(64) };
    expect((await gpu.run(code, 'widened', args)).out[0]).toBe(43);
    const fault = await faultOf('widened', { ...args, three: words(2) });
    expect(fault).toMatchObject({ rule: 'out-of-bounds', bytes: 16 });
  });

  describe('a watch', () => {
    const watch = (from, to) => [
      { offset: 0, bytes: 200, access: 'read', ...from },
      { offset: 8, bytes: 200, access: 'write', ...to },
    ];

    test('passes a kernel that keeps to it', async () => {
      expect(await copy({ n: 200, watch: watch() })).toBeUndefined();
    });

    test('bounds buffers inside larger allocations', async () => {
      const fault = await copy({ n: 200, fromShift: 1, watch: watch() });
      expect(fault).toMatchObject({ rule: 'out-of-bounds', buffer: 0, offset: 200 });
      const before = await copy({ n: 200, toShift: -3, watch: watch() });
      expect(before).toMatchObject({ rule: 'out-of-bounds', buffer: 1, offset: -3 });
    });

    test('holds buffers to their access', async () => {
      const wrote = await copy({ n: 200, watch: watch({}, { access: 'read' }) });
      expect(wrote).toMatchObject({ rule: 'wrote-readonly', buffer: 1, offset: 0 });
      const read = await copy({ n: 200, watch: watch({ access: 'write' }) });
      expect(read).toMatchObject({ rule: 'read-writeonly', buffer: 0, offset: 0 });
    });

    test('lets a kernel read what it has written, and nothing more', async () => {
      const launch = (shift) =>
        faultOf(
          'writeThenRead',
          { out: words(128), shift: int(shift) },
          { watch: [{ offset: 0, bytes: 512, access: 'write', partial: true }] },
        );
      expect(await launch(0)).toBeUndefined();
      expect(await launch(64)).toMatchObject({ rule: 'read-writeonly', offset: 256 });
    });

    test('finds output that was left unwritten', async () => {
      const fault = await copy({ n: 199, watch: watch() });
      expect(fault).toMatchObject({ rule: 'unwritten', buffer: 1, offset: 199 });
      expect(await copy({ n: 199, watch: watch({}, { partial: true }) })).toBeUndefined();
    });
  });

  test('a trap stops the kernel', async () => {
    const launch = (thread) =>
      faultOf('trapIn', { out: words(1), thread: arg('u32', thread) }, { grid: [4] });
    expect(await launch(256)).toBeUndefined();
    expect(await launch(130)).toMatchObject({
      rule: 'fault',
      instruction: 's_trap 2',
      block: [2, 0, 0],
    });
  });

  test('what the simulator lacks is named when it is reached, and only then', async () => {
    const launch = (which) => faultOf('exotic', { out: words(64), which: arg('u32', which) });
    expect(await launch(0)).toBeUndefined();
    const names = ['the instruction v_cubeid_f32', '"clamp" on v_mad_u32_u24', 'rounding other'];
    for (const [index, name] of names.entries()) {
      const message = expect.stringContaining(`does not implement ${name}`);
      expect(await launch(index + 1)).toMatchObject({ rule: 'unsupported', message });
    }
  });
});
