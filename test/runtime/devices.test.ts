import { availableParallelism } from 'node:os';
import { listDevices, openDevice } from 'kernelpact';
import { describe, expect, test } from 'vitest';
import { findRocm } from '../../dist/verify/simulator-libraries.js';
import { openHost, withCode } from '../support/host-device.js';
import { runModule, runNode } from '../support/node.js';
import { prepareSaxpy } from '../support/saxpy.js';
import { lacksRocm, runSimulatedScript } from '../support/simulator.js';

const devices = await listDevices();
const hasGpu = devices.some(({ kind }) => kind === 'gpu');

test('the host is always listed, with its capabilities', () => {
  const host = devices.find(({ id }) => id === 'host');
  expect(host).toMatchObject({ kind: 'host', target: 'host', simulated: false, waveSize: 32 });
  expect(host.computeUnits).toBeGreaterThanOrEqual(availableParallelism());
  expect(host.freeMemory).toBeLessThanOrEqual(host.totalMemory);
});

test('a wrong selector or option is named', async () => {
  await expect(openDevice('cuda')).rejects.toThrow('selector: expected auto, gpu');
  await expect(openDevice('host', { waveSize: 16 })).rejects.toThrow(
    'waveSize: expected one of 32, 64',
  );
  await expect(openDevice('host', { budgets: 1 })).rejects.toThrow('"budgets"');
});

describe.skipIf(hasGpu)('with no GPU', () => {
  test('only auto gives the host, and it says why', async () => {
    await expect(openDevice('gpu')).rejects.toThrow(/No device matches "gpu".*amd: .*nvidia: /s);
    await using device = await openDevice('auto');
    expect(device.info).toMatchObject({
      kind: 'host',
      fallbackReason: expect.stringContaining('amd: '),
    });
  });

  test.skipIf(lacksRocm)("a runtime that does not load is told in the loader's words", async () => {
    const script = `import { openDevice } from 'kernelpact';
      await openDevice('amd').catch((error) => console.log(error.message));`;
    const { stdout } = await runModule(script, [], { KERNELPACT_ROCM_PATH: findRocm().root });
    // Which of the two depends on whether this ROCm needs a newer libstdc++ than Node's.
    expect(stdout).toMatch(/does not load: .*(CXXABI|GLIBCXX).*LD_PRELOAD|reports no device/);
  });
});

test.skipIf(lacksRocm)('masks that hide every GPU are named', async () => {
  const script = `import { openDevice } from 'kernelpact';
    await openDevice('amd').catch((error) => console.log(error.code, error.message));`;
  const { stdout } = await runSimulatedScript(
    { target: 'gfx942', env: { HIP_VISIBLE_DEVICES: '1' } },
    script,
  );
  expect(stdout).toMatch(/no-device.*masks in force: HIP_VISIBLE_DEVICES="1"/s);
});

test('a disposed device ends its children, after finishing their work', async () => {
  const device = await openHost();
  const { kernel, args, y } = await prepareSaxpy(device);
  const [stream, sequence] = [device.createStream(), device.createSequence()];
  kernel.launch(args, { stream });
  const read = y.read();
  await Promise.all([device.dispose(), device.dispose()]);
  expect([...(await read)]).toEqual([2, 4, 6]);

  const calls = [
    () => kernel.launch(args),
    () => y.read(),
    () => y.view(0),
    () => stream.synchronize(),
    () => sequence.submit(),
    () => device.alloc('u8', 1),
    () => device.memory.reserve(1),
  ];
  for (const call of calls)
    await expect(async () => call()).rejects.toMatchObject(withCode('disposed'));
  for (const child of [kernel, y, stream, sequence]) child.dispose();
});

const prelude = `
  import { setTimeout } from 'node:timers/promises';
  import { openDevice } from 'kernelpact';
  import { prepareSaxpy } from './test/support/saxpy.js';
  const device = await openDevice('auto');
  const { kernel, args, y } = await prepareSaxpy(device);`;

describe.each([
  ['the best device', false, (script) => runModule(prelude + script)],
  ['real HIP', lacksRocm, (script) => runSimulatedScript({ target: 'gfx942' }, prelude + script)],
])('on %s', (_, isSkipped, run) => {
  test.skipIf(isSkipped)(
    'an idle device wakes none of our threads and lets the process end',
    async () => {
      const { status, stdout, stderr } = await run(`
      import { readdirSync, readFileSync } from 'node:fs';
      const wakings = () => readdirSync('/proc/self/task')
        .map((task) => readFileSync('/proc/self/task/' + task + '/status', 'utf8'))
        .filter((text) => text.startsWith('Name:\\tkp-'))
        .map((text) => [text.split('\\n')[0], ...text.match(/ctxt_switches:\\s+\\d+/g)].join());
      kernel.launch(args);
      await y.read();
      await setTimeout(2000);
      const before = wakings();
      await setTimeout(300);
      console.log(JSON.stringify([before, wakings()]));`);
      expect(status, stderr).toBe(0);
      const [before, after] = JSON.parse(stdout);
      expect(before.join()).toContain('kp-scheduler');
      expect(after).toEqual(before);
    },
  );

  test.skipIf(isSkipped).each(['process.exitCode = 7', 'process.exit(7)'])(
    'the exit code survives work in flight: %s',
    async (ending) => {
      const { status, stderr } = await run(`
        for (let count = 0; count < 3000; count++) kernel.launch(args);
        y.dispose();
        ${ending}`);
      expect(status, stderr).toBe(7);
    },
  );

  test.skipIf(isSkipped)('workers can be terminated with work in flight', async () => {
    const { status, stdout, stderr } = await run(`
      import { once } from 'node:events';
      import { Worker } from 'node:worker_threads';
      const before = device.memory.stats().reserved;
      await Promise.all([0, 1, 2, 3].map(async (index) => {
        const worker = new Worker('./test/runtime/busy-worker.js', { execArgv: [] });
        await once(worker, 'message');
        await setTimeout(7 * index);
        await worker.terminate();
      }));
      while (device.memory.stats().reserved > before) await setTimeout(10);
      kernel.launch(args);
      console.log(String(await y.read()));`);
    expect([status, stdout], stderr).toEqual([0, '2,4,6\n']);
  });
});

test('the example of the README prints what it says', async () => {
  const { stdout, stderr } = await runNode(['dist-examples/saxpy.js']);
  expect(stdout, stderr).toContain('Float32Array(3) [ 2, 4, 6 ]');
});

test('the main job checks its picture and shows a refusal', async () => {
  const { status, stdout, stderr } = await runNode(['dist-examples/mandelbrot.js', '/dev/null']);
  expect(status, stderr).toBe(0);
  expect(stdout).toMatch(/All 614400 pixels match.*steps: expected at least 1228800 elements/s);
});
