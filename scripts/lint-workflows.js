// Checks the GitHub Actions workflows with actionlint, which it installs if need be.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { installFromConda } from './conda.js';
import { root, run } from './run.js';

const folder = join(root, '.cache/actionlint');
const program = join(folder, 'bin/actionlint');
const isInstalled = () => existsSync(program);
const problem = isInstalled() ? undefined : installFromConda('actionlint', folder, isInstalled);
if (problem) throw new Error(`The workflows cannot be checked: ${problem}`);
run(program, []);
