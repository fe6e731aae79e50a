// Usage: soak-run.js SELECTOR LAUNCHES CYCLES. Fails unless memory, threads and open files are
// flat over each phase.
import assert from 'node:assert/strict';
import { setTimeout } from 'node:timers/promises';
import { compileBundle, openDevice, readArtifact } from 'kernelpact';
import { openFiles, threadNames } from '../test/support/resources.js';
import { saxpyContract, saxpySource } from '../test/support/saxpy.js';

const MiB = 2 ** 20;
const allowedGrowth = 4 * MiB;
/** Longer than an idle thread of the addon lingers. */
const settlingMilliseconds = 1500;
const launchesPerRound = 500;
const cyclesPerRound = 50;

const [selector, launches, cycles] = process.argv.slice(2);
const device = await openDevice(selector);
const { target } = device.info;
const { bytes } = await compileBundle(saxpySource, {
  targets: [target],
  contracts: [saxpyContract],
});
// Padding gives each its own digest, without which they would share one loaded module.
const artifacts = await Promise.all(
  Array.from({ length: cyclesPerRound }, (_, padding) =>
    readArtifact(Buffer.concat([bytes, Buffer.alloc(padding)])),
  ),
);

async function measure() {
  await device.synchronize();
  await setTimeout(settlingMilliseconds);
  globalThis.gc?.();
  return { memory: process.memoryUsage.rss(), threads: threadNames().length, files: openFiles() };
}

/** @param {string} what @param {number} rounds @param {() => Promise<void>} round */
async function soak(what, rounds, round) {
  const quarters = [];
  for (let quarter = 0; quarter < 4; quarter++) {
    for (let count = 0; count < rounds / 4; count++) await round();
    quarters.push(await measure());
  }
  const series = (/** @type {(sample: (typeof quarters)[0]) => unknown} */ pick) =>
    quarters.map(pick).join(' ');
  console.log(
    `${target}, ${what}, by quarter: ${series(({ memory }) => (memory / MiB).toFixed(1))} MiB;` +
      ` ${series(({ threads }) => threads)} threads; ${series(({ files }) => files)} files`,
  );
  // Allocators warm up and then swing by several MiB, but only a leak keeps raising the floor.
  const [first, second, third, last] = quarters;
  const growth = Math.min(third.memory, last.memory) - Math.max(first.memory, second.memory);
  if (growth <= allowedGrowth && last.threads <= first.threads && last.files <= first.files) return;
  console.error(
    `That is not flat: memory may rise by ${allowedGrowth / MiB} MiB, the others not at all.`,
  );
  process.exitCode = 1;
}

/** On two streams, each of which waits for the other once in a round. */
async function soakLaunches() {
  const kernel = await device.load(artifacts[0], saxpyContract);
  const [x, y] = [await device.upload(Float32Array.of(1)), device.alloc('f32', 1)];
  const streams = [device.stream, device.createStream()];
  await soak(`${launches} launches`, Number(launches) / launchesPerRound, async () => {
    y.fill(0);
    for (const stream of streams) {
      for (let count = 0; count < launchesPerRound / streams.length; count++) {
        kernel.launch({ a: 1, x, y, n: 1 }, { stream });
      }
    }
    assert.equal((await y.read())[0], launchesPerRound);
  });
  kernel.dispose();
}

/** Loads a module, runs its kernel on new buffers, and disposes all three. */
async function cycle(/** @type {(typeof artifacts)[0]} */ artifact) {
  const kernel = await device.load(artifact, saxpyContract);
  const [x, y] = [await device.upload(Float32Array.of(3)), device.alloc('f32', 1)];
  kernel.launch({ a: 2, x, y, n: 1 });
  assert.equal((await y.read())[0], 6);
  for (const made of [kernel, x, y]) made.dispose();
}

/** Makes and disposes one of everything else: a stream, an event and a sequence. */
async function cycleTheRest(/** @type {typeof device} */ opened) {
  const [stream, buffer] = [opened.createStream(), opened.alloc('u32', 1)];
  const sequence = opened.createSequence({ stream });
  sequence.fill(buffer, 7);
  const result = sequence.download(buffer);
  await sequence.submit();
  assert.equal(result.data[0], 7);
  for (const made of [sequence, stream.record(), stream, buffer]) made.dispose();
}

async function cycleAnOpening() {
  const opened = await openDevice(selector);
  await cycleTheRest(opened);
  await opened.dispose();
}

await soakLaunches();
await soak(`${cycles} load and dispose cycles`, Number(cycles) / cyclesPerRound, async () => {
  await Promise.all([...artifacts.map(cycle), cycleTheRest(device), cycleAnOpening()]);
  await device.memory.trim();
});
await device.dispose();
