import { cpSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { root, runNode } from '../support/node.js';

test('a strict project can pass options on, and name what calls give it', async () => {
  const project = mkdtempSync(join(tmpdir(), 'kernelpact-types-'));
  onTestFinished(() => rmSync(project, { recursive: true }));
  // Copies, since only from outside the package are its other files closed to imports.
  cpSync(join(root, 'test/package/types'), project, { recursive: true });
  for (const part of ['package.json', 'dist']) {
    cpSync(join(root, part), join(project, 'node_modules/kernelpact', part), { recursive: true });
  }
  symlinkSync(join(root, 'node_modules/@types'), join(project, 'node_modules/@types'));
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');

  const compiled = await runNode(['node_modules/typescript/bin/tsc', '-p', project]);
  expect(compiled).toMatchObject({ stdout: '', status: 0 });
});
