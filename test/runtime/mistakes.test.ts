// The slips of a first day, in plain JavaScript. None may pass unnoticed.
import { readFileSync } from 'node:fs';
import { inspect } from 'node:util';
import { runInNewContext } from 'node:vm';
import { compile, createExecutor, defineContract, elementwise, readContract } from 'kernelpact';
import { resolveModel } from 'kernelpact/inference';
import { formatReport, verifyKernel } from 'kernelpact/testing';
import { expect, test } from 'vitest';
import { echo, echoAfter, outcomes } from '../executor/jobs.js';
import { openHost, withCode } from '../support/host-device.js';
import { runNode } from '../support/node.js';
import { saxpyDefinition, saxpySource } from '../support/saxpy.js';

async function expectRefusals(calls) {
  for (const [call, message] of calls) await expect(async () => call()).rejects.toThrow(message);
}

async function openSaxpy() {
  const device = await openHost();
  const kernel = await device.compile(saxpySource, saxpyDefinition);
  const args = { a: 2, x: device.alloc('f32', 1), y: device.alloc('f32', 1), n: 1 };
  return { device, kernel, args };
}

test('an option without its braces is refused', async () => {
  const { device, kernel, args } = await openSaxpy();
  const [stream, reservation] = [device.createStream(), await device.memory.reserve(4)];
  await expectRefusals([
    [() => kernel.launch(args, stream), 'expected an object with any of { stream }, got a Stream'],
    [() => args.x.fill(1, stream), 'got a Stream'],
    [() => device.alloc('f32', 1, reservation), 'got a Reservation'],
    [() => device.compile(saxpySource, saxpyDefinition, reservation), 'got a Reservation'],
    [() => device.createSequence(device.memory), 'got a MemoryBudget'],
    [() => device.synchronize(AbortSignal.abort()), 'got an AbortSignal'],
    [() => device.memory.reserve(1, 'model'), 'got the string "model"'],
  ]);
});

test('options may come from a class, another realm or no prototype', async () => {
  const device = await openHost();
  class Pinned {
    get placement() {
      return 'pinned';
    }
  }
  const placements = [new Pinned(), runInNewContext('({})'), Object.create(null)].map(
    (options) => device.alloc('u8', 1, options).placement,
  );
  expect(placements).toEqual(['pinned', 'device', 'device']);
});

test('a flag takes only true or false', async () => {
  const device = await openHost();
  const calls = [
    () => device.alloc('u8', 1, { zero: 'false' }),
    () => device.createSequence({ graph: 'false' }),
    () => device.memory.reserve(1, { backed: 'false' }),
    () => createExecutor(echo, { backed: 'false' }),
    () => resolveModel('.', { offline: 'false' }),
  ];
  await expectRefusals(calls.map((call) => [call, 'expected true or false, got the string']));
});

test('an argument of the wrong shape is refused by its name', async () => {
  await expectRefusals([
    [() => compile(saxpySource, ['host']), 'options: expected an object with targets'],
    [() => readContract(saxpyDefinition), 'path: expected a path or a file URL'],
    [() => elementwise({ inputs: ['x'], output: 'f32', expression: 'x' }), "as in { x: 'f32' }"],
  ]);
});

test('a forgotten await is named', async () => {
  const { device, kernel, args } = await openSaxpy();
  const later = (value) => Promise.resolve(value);
  const calls = [
    () => kernel.launch({ ...args, x: later(args.x) }),
    () => device.alloc('u8', 1, { reservation: device.memory.reserve(1) }),
    () => device.createSequence().launch(later(kernel), args),
    () => device.compile(later(saxpySource), saxpyDefinition),
    () => device.compile(saxpySource, later(saxpyDefinition)),
    () => createExecutor(echo, { devices: [later(device)] }),
  ];
  await expectRefusals(calls.map((call) => [call, 'got a Promise (is an await missing?)']));
});

test('device.compile refuses paths, and options that it would override', async () => {
  const device = await openHost();
  const compileWith = (options) => () => device.compile(saxpySource, saxpyDefinition, options);
  await expectRefusals([
    [() => device.compile('./my kernels/saxpy.hip', saxpyDefinition), 'is a path, not C++'],
    [() => device.compile(saxpySource, 'saxpy.contract.json'), 'await readContract(path)'],
    [compileWith({ waveSize: 64 }), 'there is no "waveSize"'],
    [compileWith({ targets: ['gfx942'] }), 'there is no "targets"'],
  ]);
});

test('a grid without its brackets is one fault', () => {
  expect(() => defineContract({ ...saxpyDefinition, grid: 'cdiv(n, 256)' })).toThrow(
    /^Invalid contract:\n {2}grid: expected array, received string$/,
  );
});

test('a reservation of one byte too many has a remedy that can work', async () => {
  const { memory } = await openHost({ budget: 1000 });
  using held = await memory.reserve(600, { label: 'first' });
  expect(inspect(held)).toBe('Reservation "first" [0 of 600 bytes used]');
  await expectRefusals([
    [() => memory.reserve(1001), /first \(.*\)\.\nAsk for less, or set a larger budget\.$/],
    [() => memory.reserve(401, { timeout: 1 }), /first \(.*\)\.\nDispose .* or wait longer\.$/],
  ]);
});

test('a resident value that could never be unloaded is refused', async () => {
  const device = await openHost({ budget: 1000 });
  const lease = (key, wrap, unload) => {
    const load = (reservation) => wrap(device.alloc('u8', 300, { reservation }));
    return device.memory.lease(key, { peakBytes: 300, load, unload });
  };
  await expect(lease('plain', (weights) => ({ weights }))).rejects.toMatchObject({
    ...withCode('invalid-argument'),
    message: expect.stringContaining('"plain" holds 300 bytes, and nothing could unload it'),
  });

  const held = [
    await lease('symbol', (weights) => ({ weights, [Symbol.dispose]: () => weights.dispose() })),
    await lease(
      'unload',
      (weights) => ({ weights }),
      ({ weights }) => weights.dispose(),
    ),
  ];
  for (const one of held) one.dispose();
  for (const key of ['symbol', 'unload']) device.memory.evict(key);
  expect(held.map(({ value }) => value.weights.disposed)).toEqual([true, true]);
});

test('an executor refuses options within its job, and a buffer as its outputs', async () => {
  const devices = [await openHost()];
  await expectRefusals([
    [() => createExecutor({ ...echo, mode: 'device' }), 'createExecutor(job, { mode })'],
    [() => createExecutor(echo, { devices: ['host'] }), 'devices[0]: expected a device'],
  ]);
  const job = { ...echo, run: (data, slot) => slot.upload(data) };
  await using executor = await createExecutor(job, { devices, slotBytes: 4096 });
  expect(outcomes(await executor.run([1]))).toEqual(['invalid-argument']);
});

test.each([
  [(slot) => slot.alloc('u8', 1, { placement: 'pinned' }), 'there is no "placement"'],
  [(slot) => slot.upload(new Uint16Array(1), 'f16'), 'got the string "f16"'],
  [(slot) => slot.download(Promise.resolve()), 'is an await missing?'],
])('a slot checks its arguments too: %#', async (call, message) => {
  const job = echoAfter((_, slot) => call(slot));
  await using executor = await createExecutor(job, {
    devices: [await openHost()],
    slotBytes: 4096,
  });
  const { results } = await executor.run([1]);
  expect(results[0].reason.message).toContain(message);
});

test('a report says a rule once where its field has the same name', async () => {
  const contract = { ...saxpyDefinition, entry: 'daxpy' };
  const report = await verifyKernel({ source: saxpySource }, contract, { device: 'host' });
  expect(formatReport(report)).toMatch(/^entry: expected one kernel named daxpy/m);
});

test('the command knows --version', async () => {
  const { version } = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url)));
  const ran = await runNode(['dist/cli/main.js', '--version']);
  expect(ran).toMatchObject({ status: 0, stdout: `${version}\n` });
});
