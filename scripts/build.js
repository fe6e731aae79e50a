// Takes a checkout from any state, a fresh clone included, to a built package.
import { chmodSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from './run.js';

/** @param {string} file */
const modifiedAt = (file) => statSync(join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (modifiedAt('node_modules/.package-lock.json') < modifiedAt('package-lock.json')) {
  run('npm', ['ci', '--ignore-scripts', '--include=dev']);
}
run(process.execPath, ['scripts/build-native.js']);
// Folders such as examples and bench are compiled after the package, when they are named.
for (const project of ['.', ...process.argv.slice(2)]) {
  run(process.execPath, ['node_modules/typescript/bin/tsc', '--project', project]);
}
run(process.execPath, ['scripts/embed-kernels.js']);
chmodSync(join(root, 'dist/cli/main.js'), 0o755);
