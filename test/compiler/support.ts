// Points the compiler at the toolchains that the tests have, and at a cache of the file's own.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { compile } from 'kernelpact';
import { afterAll, describe } from 'vitest';

export const root = fileURLToPath(new URL('../..', import.meta.url));

const scratch = mkdtempSync(join(tmpdir(), 'kernelpact-test-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

export function folderWith(files = {}) {
  const folder = mkdtempSync(join(scratch, 'files-'));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return folder;
}

process.env.KERNELPACT_CACHE_DIR = folderWith();
for (const name of ['rocm', 'cuda']) {
  const bundled = join(root, '.cache', name);
  if (existsSync(bundled)) process.env[`KERNELPACT_${name.toUpperCase()}_PATH`] ??= bundled;
}

/** In CI nothing is skipped, so a missing compiler fails the tests. */
async function lacks(target) {
  if (process.env.CI) return false;
  // The search for a compiler comes before the time limit starts.
  const error = await compile('', { targets: [target], timeout: 1 }).catch((error) => error);
  return error.code === 'no-compiler';
}

export const amd = { target: 'gfx1151', isMissing: await lacks('gfx1151') };
export const nvidia = { target: 'sm_90', isMissing: await lacks('sm_90') };
export const host = { target: 'host', isMissing: false };

export function describeEachTarget(title, define) {
  for (const { target, isMissing } of [host, amd, nvidia]) {
    describe.skipIf(isMissing)(`${title} for ${target}`, () => define(target));
  }
}

export { saxpyDefinition as saxpy, saxpySource } from '../support/saxpy.js';

export const scalar = (name, type, more = {}) => ({ name, type, ...more });
export const buffer = (name, type, access = 'readwrite', length = 1) => ({
  name,
  type,
  access,
  length,
});
export const contractOf = (entry, ...args) => ({ entry, args, block: [1], grid: [1] });

export const failureOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error('It did not fail.')),
    (error) => error,
  );

export function runNode(args, env = {}) {
  const options = {
    cwd: root,
    env: { ...process.env, ...env },
    encoding: 'utf8',
    timeout: 100_000,
  };
  return spawnSync(process.execPath, args, options);
}

/** Runs the text of a module in a process of its own, and parses what it prints. */
export function runScript(script, env) {
  const { stdout, stderr, status } = runNode(['--input-type=module', '--eval', script], env);
  if (status !== 0) throw new Error(`The script ended with ${status}: ${stderr}`);
  return JSON.parse(stdout);
}
