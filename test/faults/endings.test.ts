// However the process ends, it ends at once and with the status that it should.
import { describe, expect, test } from 'vitest';
import { platforms } from '../support/platforms.js';

const endings = {
  'process.exit(7)': 7,
  "throw new Error('on purpose')": 1,
  "process.kill(process.pid, 'SIGTERM'); await setTimeout(60_000)": 143,
  [`process.on('SIGTERM', () => process.exit(7));
    process.kill(process.pid, 'SIGTERM'); await setTimeout(60_000)`]: 7,
};

const packageImports = `
  import { openDevice } from 'kernelpact';
  import { prepareSaxpy } from './test/support/saxpy.js';`;

const inFlight = `
  const device = await openDevice(selector);
  const { kernel, args, y } = await prepareSaxpy(device);
  const sequence = device.createSequence();
  sequence.launch(kernel, args);
  const large = device.alloc('u8', 2 ** 26, { zero: false });
  await device.alloc('u8', 9, { placement: 'pinned' }).map('write');
  const startWork = () => {
    for (let count = 0; count < 3000; count++) kernel.launch(args);
    void sequence.submit();
    void large.write(new Uint8Array(large.length));
    void device.memory.reserve(2 ** 26, { backed: true });
    y.dispose();
  };`;

const endless = `
  const spin = await device.compile(
    'extern "C" __global__ void spin(unsigned* flag) { while (atomicAdd(flag, 0u) == 0) {} }',
    { entry: 'spin', args: [{ name: 'flag', type: 'u32', access: 'readwrite', length: 1 }], grid: [1], block: [1] });
  spin.launch({ flag: device.alloc('u32', 1) });
  await setTimeout(50);`;

describe.each(platforms)('on $name', ({ selector, isMissing, run }) => {
  async function expectStatus(script, expected, { imports = packageImports } = {}) {
    const { status, stderr } = await run([
      '--input-type=module',
      '--eval',
      `import { setTimeout } from 'node:timers/promises';
       import { inFour, startWorker } from './test/faults/workers.js';
       ${imports}
       const selector = '${selector}';
       ${script}`,
    ]);
    expect(status, stderr).toBe(expected);
    if (expected === 1) expect(stderr).toContain('Error: on purpose');
  }
  const check = test.skipIf(isMissing);

  check.each(Object.entries({ ...endings, 'process.exitCode = 7': 7 }))(
    'with work in flight: %s',
    (ending, status) => expectStatus(`${inFlight} startWork(); ${ending}`, status),
  );

  // HIP's compiler installs signal handlers of its own when the first stream is made.
  check('with a handler for SIGTERM that is older than the device', () =>
    expectStatus(
      `process.on('SIGTERM', () => process.exit(7)); ${inFlight} startWork();
       process.kill(process.pid, 'SIGTERM'); await setTimeout(60_000)`,
      7,
    ),
  );

  check('with a kernel that never ends, and a disposal that waits for it', () =>
    expectStatus(`${inFlight} ${endless} startWork(); device.dispose(); process.exit(7)`, 7),
  );

  check.each([0, 3, 30])('%i ms into opening the device', (delay) =>
    expectStatus(`openDevice(selector); await setTimeout(${delay}); process.exit(7)`, 7),
  );

  check.each(Object.entries(endings))('with four busy workers: %s', (ending, status) =>
    expectStatus(
      `await inFour((index) => startWorker(selector, index % 2 ? 'inFlight' : 'opening')); ${ending}`,
      status,
    ),
  );

  // The main thread must not import kernelpact, or its own end would guard the driver.
  check.each([30, 60, 120, 240])('%i ms into a first opening that a worker makes', (delay) =>
    expectStatus(
      `await startWorker(selector, 'opening'); await setTimeout(${delay}); process.exit(7)`,
      7,
      { imports: '' },
    ),
  );

  check('after the only threads that loaded the addon have been terminated', () =>
    expectStatus(
      `for (const job of ['inFlight', 'inFlight']) await (await startWorker(selector, job)).worker.terminate();
       process.exitCode = 7`,
      7,
    ),
  );
});
