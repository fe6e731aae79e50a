import { listDevices } from 'kernelpact';
import { describe, expect, test } from 'vitest';
import { conformanceCases } from '../dist/verify/conformance/cases.js';
import { runCase, skipReason } from '../dist/verify/conformance/run.js';
import { lacksRocm, runSimulated } from './support/simulator.js';

describe.each(await listDevices())('$id ($target)', (info) => {
  for (const conformanceCase of conformanceCases) {
    test(conformanceCase.name, async ({ skip }) => {
      const reason = skipReason(conformanceCase, info);
      if (reason) skip(reason);
      await runCase(conformanceCase, info);
    });
  }
});

describe.skipIf(lacksRocm)('through real HIP on the simulator', () => {
  test.each([
    { target: 'gfx1151', devices: 1, id: 'gpu:0' },
    { target: 'gfx942', devices: 2, id: 'gpu:1' },
  ])('$id of $devices $target', async ({ id, ...simulation }) => {
    const command = [process.execPath, 'scripts/conformance.js', id];
    const { status, stdout, stderr } = await runSimulated(simulation, command);
    expect(status, stdout + stderr).toBe(0);
    expect(stdout).toContain(simulation.target);
    // Only the case that moves 4 GiB through every path is too slow for an interpreter.
    expect(stdout).toContain(`${conformanceCases.length - 1} passed, 0 failed, 1 skipped`);
  });
});
