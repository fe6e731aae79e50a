import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { parseXml } from '@rgrove/parse-xml';
import { afterAll } from 'vitest';

const main = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));

const scratch = mkdtempSync(join(tmpdir(), 'kernelpact-test-'));
chmodSync(scratch, 0o755);
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** A new folder with the given files, which any user can enter. */
export function folderWith(files = {}) {
  const folder = mkdtempSync(join(scratch, 'files-'));
  chmodSync(folder, 0o755);
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), contents);
  }
  return folder;
}

/** Runs the command line. A last argument that is an object holds options for `spawn`. */
export async function kernelpact(...args) {
  const { env, ...options } = typeof args.at(-1) === 'object' ? args.pop() : {};
  const child = spawn(process.execPath, [main, ...args], {
    ...options,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ]);
  const json = args.includes('--json') && stdout ? JSON.parse(stdout) : undefined;
  return { status, stdout, stderr, json };
}

/** Put before a command's arguments, this runs it under `kernelpact sim`. */
export function simulating(target, ...flags) {
  return ['sim', '--target', target, ...flags, '--', process.execPath, main];
}

export function readJunit(path) {
  const elements = ({ children }) => children.filter(({ type }) => type === 'element');
  const [suite] = elements(parseXml(readFileSync(path, 'utf8')).root);
  const [properties, ...cases] = elements(suite);
  return {
    ...suite.attributes,
    properties: Object.fromEntries(
      elements(properties).map(({ attributes }) => [attributes.name, attributes.value]),
    ),
    cases: cases.map((one) => ({
      name: one.attributes.name,
      status: elements(one)[0]?.name ?? 'passed',
      text: one.text,
    })),
  };
}

/** y = 2x. With a macro set, it goes wrong once n passes 40. */
export const scale = {
  source: `
    extern "C" __global__ void scale(const float* x, float* y, unsigned n) {
      const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) y[i] = 2 * x[i];
    #ifdef OVERRUN
      if (i == n && n > 40) y[i] = 0;
    #endif
    }`,
  contract: {
    entry: 'scale',
    args: [
      { name: 'x', type: 'f32', access: 'read', length: 'n' },
      { name: 'y', type: 'f32', access: 'write', length: 'n' },
      { name: 'n', type: 'u32' },
    ],
    block: [128],
    grid: ['cdiv(n, 128)'],
  },
};

export const scaleFolder = (more = {}) =>
  folderWith({ 'scale.hip': scale.source, 'c.json': JSON.stringify(scale.contract), ...more });
