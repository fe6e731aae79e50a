// Fills prebuilds/. prebuildify takes only the addon, so the simulators are copied beside it.
import { copyFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { root, run } from './run.js';

run('npx', ['prebuildify', '--napi', '--strip', '--target', process.versions.node]);
const [built, shipped] = ['build/Release', `prebuilds/linux-${process.arch}`];
for (const name of readdirSync(join(root, built)).filter((file) => /^lib.*\.so/.test(file))) {
  copyFileSync(join(root, built, name), join(root, shipped, name));
  run('strip', [join(shipped, name)]);
}
