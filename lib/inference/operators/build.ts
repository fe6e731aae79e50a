// From a catalog to a binary.
import type { Artifact } from '../../artifact/model.js';
import { readArtifact } from '../../artifact/read-artifact.js';
import { type CompileOptions, compileBundle } from '../../compiler/compile.js';
import { type Catalog, hostCatalog } from './catalog.js';
import { chooseHostBuild, type HostBuild } from './host-cpu.js';

export async function compileCatalog(
  { source, defines, variants }: Catalog,
  target: string,
  options?: CompileOptions,
): Promise<Uint8Array> {
  const { bytes } = await compileBundle(source, {
    ...options,
    defines,
    fileName: 'operators.hip',
    targets: [target],
    contracts: variants.map(({ contract }) => contract),
  });
  return bytes;
}

export function compileForHost({ features }: HostBuild, signal?: AbortSignal): Promise<Uint8Array> {
  const flags = features.map((feature) => `-m${feature}`);
  return compileCatalog(hostCatalog(), 'host', { cpu: 'portable', flags, signal });
}

/** Needs a compiler only if the package was built on another architecture. */
export async function hostArtifact(signal?: AbortSignal): Promise<Artifact> {
  const build = await chooseHostBuild();
  const { hostBuilds } = await import('../kernels/host-builds.js');
  const built = hostBuilds[build.name];
  return readArtifact(built ? Buffer.from(built, 'base64') : await compileForHost(build, signal));
}
