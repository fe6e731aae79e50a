// Gives the tests a real HIP runtime to run on the simulator, unless the machine has one.
import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { bundledRocm } from '../dist/binding/libraries.js';
import { findRocm } from '../dist/verify/simulator-libraries.js';

const pinned = 'hip-runtime-amd=6.3.3';

/** @returns {string | undefined} why there is still no ROCm */
function install() {
  const installer = ['micromamba', 'mamba', 'conda'].find(
    (name) => spawnSync(name, ['--version']).status === 0,
  );
  if (!installer) return 'there is no ROCm, and no micromamba, mamba or conda to install it with';

  console.error(`Installing ${pinned} in ${bundledRocm} with ${installer}.`);
  // An interrupted install leaves a folder that the installer would refuse.
  rmSync(bundledRocm, { recursive: true, force: true });
  const channel = ['--override-channels', '-c', 'conda-forge'];
  const { status } = spawnSync(
    installer,
    ['create', '-qy', '-p', bundledRocm, ...channel, pinned],
    {
      stdio: ['ignore', 'ignore', 'inherit'],
    },
  );
  if (status === 0 && findRocm()) return undefined;
  rmSync(bundledRocm, { recursive: true, force: true });
  return `${installer} could not install ${pinned}`;
}

const problem = findRocm() ? undefined : install();
if (problem) {
  const outcome = process.env.CI ? 'CI is set, so this is a failure' : 'They will be SKIPPED';
  const rule = '!'.repeat(100);
  console.error(`${rule}\nThe AMD tests cannot run: ${problem}.\n${outcome}.\n${rule}`);
  if (process.env.CI) process.exitCode = 1;
}
