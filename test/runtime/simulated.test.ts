// Scenarios that need the real HIP on two simulated GPUs, with hip_spy.cc in front of it.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { findRocm } from '../../dist/verify/simulator-libraries.js';
import { root } from '../support/node.js';
import { lacksRocm, runSimulated } from '../support/simulator.js';

const files = ['hip-traps', 'waiting', 'failures', 'random-programs', 'updates'];
const suites = await Promise.all(
  files.map(async (file) => [
    file,
    Object.keys((await import(`./simulated/${file}.js`)).scenarios),
  ]),
);

describe.skipIf(lacksRocm)('on the simulator', () => {
  const folder = mkdtempSync(join(tmpdir(), 'kernelpact-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  beforeAll(() => {
    const { hipLibrary } = findRocm();
    mkdirSync(join(folder, 'lib'));
    // The addon tries this name first.
    const output = join(folder, 'lib/libamdhip64.so.7');
    const linking = ['-Wl,--no-as-needed', hipLibrary, `-Wl,-rpath,${dirname(hipLibrary)}`];
    const compiling = [
      '-std=c++20',
      '-shared',
      '-fPIC',
      '-Inative',
      'test/runtime/simulated/hip_spy.cc',
    ];
    execFileSync('g++', [...compiling, ...linking, '-o', output], { cwd: root });
  });

  describe.each(suites)('%s', (file, names) => {
    let run;
    beforeAll(async () => {
      const state = join(folder, file);
      writeFileSync(state, Buffer.alloc(8192));
      const env = [
        `KERNELPACT_ROCM_PATH=${folder}`,
        `ROCM_PATH=${findRocm().root}`,
        `HIP_SPY=${state}`,
      ];
      const node = [process.execPath, '--expose-gc', 'test/runtime/simulated/main.js', file];
      run = await runSimulated({ target: 'gfx1151', devices: 2, timeout: 280_000 }, [
        'env',
        ...env,
        ...node,
      ]);
    }, 300_000);

    test.each(names)('%s', (name) => {
      const results = run.stdout
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line));
      const result = results.find((candidate) => candidate.name === name);
      expect(result, run.stderr).toBeDefined();
      expect(result.error).toBeUndefined();
    });

    test('ends cleanly', () => expect(run.status, run.stderr).toBe(0));
  });
});
