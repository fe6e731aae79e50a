import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { runSimulated } from '../../support/simulator.js';
import { save } from './toolchain.js';

const script = fileURLToPath(new URL('load-in-child.js', import.meta.url));

/** The outcome of `device.load` for each { path, contract }, on the real HIP runtime. */
export async function loadAll(jobs, target = 'gfx1151', timeout = undefined) {
  const command = [process.execPath, script, save(JSON.stringify(jobs))];
  const { status, stdout, stderr } = await runSimulated({ target, timeout }, command);
  const outcomes = stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  expect(status, `after ${outcomes.length} loads: ${stderr.slice(-2000)}`).toBe(0);
  expect(outcomes).toHaveLength(jobs.length);
  return outcomes;
}
