import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lacksRocm } from '../support/simulator.js';
import { kernelpact, readJunit, scale, scaleFolder } from './support.js';

const awkwardName = 'a <&"> \u0007.hip';
const cwd = scaleFolder({
  [awkwardName]: scale.source,
  'twice.mjs': 'export default ({ x }) => ({ y: x.map((value) => 2 * value) });',
  'throws.mjs': 'export default () => ({ y: missing });',
});
const verify = (file, ...args) =>
  kernelpact('verify', file, '--contract', 'c.json', ...args, { cwd });
const onHost = (...args) => verify('scale.hip', '--device', 'host', ...args);

test('a correct kernel passes, and the report says what was not checked', async () => {
  const { status, stdout } = await onHost('--cases', '4');
  expect(status).toBe(0);
  expect(stdout).toMatch(/^scale kept its contract in \d+ launches on host/);
  expect(stdout).toContain('Checked in part: out-of-bounds');
  expect(stdout).toContain('Not checked: mismatch');
});

test('--arg fixes scalars and buffers, and --reference compares', async () => {
  const args = ['--arg', 'n=3', '--arg', 'x=1,2,3', '--reference', 'twice.mjs', '--json'];
  const { status, json } = await onHost(...args);
  expect(status).toBe(0);
  expect(json).toMatchObject({
    ok: true,
    violations: [],
    rules: { mismatch: { coverage: 'full' } },
  });
});

test('an overrun exits 1, with JSON and with JUnit that keeps any file name', async () => {
  const args = ['--device', 'host', '-D', 'OVERRUN', '--json', '--junit', 'overrun.xml'];
  const { status, json } = await verify(awkwardName, ...args);
  expect(status).toBe(1);
  expect(json).toMatchObject({ ok: false, violations: [{ rule: 'out-of-bounds', arg: 'y' }] });
  const junit = readJunit(join(cwd, 'overrun.xml'));
  expect(junit).toMatchObject({ name: 'kernelpact verify a <&"> \ufffd.hip', failures: '1' });
  expect(junit.cases[0].text).toContain('--arg n=41');
});

test.each([
  [['--device', 'gpu:99'], 3, 'gpu:99'],
  [['--device', 'host', '--arg', 'n=-1'], 2, 'n: expected'],
  [['--device', 'host', '--arg', 'n=4', '--arg', 'x=1,2'], 2, 'n <= 2'],
  [['--device', 'host', '--reference', 'throws.mjs'], 2, 'missing is not defined'],
  [['--sim', 'gfx1'], 2, 'gfx1'],
])('%j exits %i, and the reports say so', async (args, code, message) => {
  rmSync(join(cwd, 'reports'), { recursive: true, force: true });
  const { status, stderr, json } = await verify(
    'scale.hip',
    ...args,
    '--json',
    '--junit',
    'reports/error.xml',
  );
  expect([status, json.ok]).toEqual([code, false]);
  expect(stderr).toContain(message);
  expect(readJunit(join(cwd, 'reports/error.xml')).errors).toBe('1');
});

describe.skipIf(lacksRocm)('a binary with no source', () => {
  test('is checked on the simulator, and refused for another chip', async () => {
    const build = ['scale.hip', '--target', 'gfx942', '-D', 'OVERRUN', '-o', 'scale.co'];
    expect((await kernelpact('compile', ...build, { cwd })).status).toBe(0);
    const found = await verify('scale.co', '--sim', 'gfx942', '--arg', 'n=1000', '--json');
    expect(found.json.violations).toMatchObject([{ arg: 'y', offset: 4000, block: [7, 0, 0] }]);
    const refused = await verify('scale.co', '--sim', 'gfx1151', '--json');
    expect([refused.status, refused.json.violations[0].rule]).toEqual([1, 'target']);
  });
});

test.skipIf(lacksRocm)('an override of the target is noted', async () => {
  const options = { cwd, env: { HSA_OVERRIDE_GFX_VERSION: '9.4.2' } };
  const flags = ['--contract', 'c.json', '--sim', 'gfx942', '--cases', '1', '--json'];
  const { json } = await kernelpact('verify', 'scale.hip', ...flags, options);
  expect(json.notes).toEqual([expect.stringContaining('HSA_OVERRIDE_GFX_VERSION="9.4.2"')]);
});
