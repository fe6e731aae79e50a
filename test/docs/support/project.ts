// A folder that looks like a user's project, with the built package installed in it.
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { root } from '../../support/node.js';

export function createProject() {
  const folder = mkdtempSync(join(tmpdir(), 'kernelpact-docs-'));
  const modules = join(folder, 'node_modules');
  mkdirSync(join(modules, '.bin'), { recursive: true });
  for (const name of readdirSync(join(root, 'node_modules'))) {
    if (!name.startsWith('.')) symlinkSync(join(root, 'node_modules', name), join(modules, name));
  }
  symlinkSync(root, join(modules, 'kernelpact'));
  symlinkSync(join(root, 'dist/cli/main.js'), join(modules, '.bin/kernelpact'));
  symlinkSync(join(root, 'node_modules/vitest/vitest.mjs'), join(modules, '.bin/vitest'));
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  return folder;
}

export function writeFiles(folder: string, files: Record<string, string | Uint8Array>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** Runs bash, which stops at the first failure. `printed` has both output streams, in order. */
export function runShell(
  folder: string,
  script: string,
  { sim, env }: { sim?: string; env?: NodeJS.ProcessEnv } = {},
) {
  const shell = ['bash', '-e', '-o', 'pipefail', '-c', `exec 2>&1\n${script}`];
  const [command, ...args] = sim ? ['kernelpact', 'sim', '--target', sim, '--', ...shell] : shell;
  const path = [join(folder, 'node_modules/.bin'), dirname(process.execPath), process.env.PATH];
  const options = {
    cwd: folder,
    env: { ...process.env, PATH: path.join(delimiter), ...env },
    timeout: 110_000,
  };
  return new Promise<{ status: number | null; printed: string }>((resolve) => {
    const child = execFile(command, args, options, (_, stdout, stderr) => {
      resolve({ status: child.exitCode, printed: stdout + stderr });
    });
  });
}
