import { spawnSync } from 'node:child_process';
import { rmSync } from 'node:fs';

/**
 * Installs one package from conda-forge in a folder of its own, or leaves no folder.
 * @param {string} pinned
 * @param {string} folder
 * @param {() => unknown} isInstalled
 * @returns {string | undefined} why it failed
 */
export function installFromConda(pinned, folder, isInstalled) {
  const installer = ['micromamba', 'mamba', 'conda'].find(
    (name) => spawnSync(name, ['--version']).status === 0,
  );
  if (!installer) return `there is no micromamba, mamba or conda to install ${pinned} with`;

  console.error(`Installing ${pinned} in ${folder} with ${installer}.`);
  // An interrupted install leaves a folder that the installer would refuse.
  rmSync(folder, { recursive: true, force: true });
  const channel = ['--override-channels', '-c', 'conda-forge'];
  const { status } = spawnSync(installer, ['create', '-qy', '-p', folder, ...channel, pinned], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  if (status === 0 && isInstalled()) return undefined;
  rmSync(folder, { recursive: true, force: true });
  return `${installer} could not install ${pinned}`;
}
