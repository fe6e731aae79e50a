import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Artifact } from '../artifact/model.js';
import { readArtifact } from '../artifact/read-artifact.js';
import { type CompileOptions, maxSourceBytes } from '../compiler/options.js';
import { decodeText, readSmallFile, unreadableFile } from '../files.js';

export type KernelFile =
  { readonly artifact: Artifact } | { readonly source: string; readonly options: CompileOptions };

/** Every binary format has a zero in its header, and source has none. */
async function isSource(path: string): Promise<boolean> {
  try {
    const file = await open(path);
    const { buffer, bytesRead } = await file.read().finally(() => file.close());
    const start = decodeText(buffer.subarray(0, bytesRead));
    return bytesRead > 0 && !start.includes('\0') && !start.startsWith('version https://git-lfs');
  } catch (cause) {
    throw unreadableFile(path, cause);
  }
}

/** HIP source or a binary, told apart by content. */
export async function readKernelFile(path: string, insts?: string): Promise<KernelFile> {
  if (insts !== undefined || !(await isSource(path))) {
    return { artifact: await readArtifact(path, { insts }) };
  }
  const source = decodeText(await readSmallFile(path, maxSourceBytes));
  return { source, options: { fileName: path, includeDirs: [dirname(path)] } };
}
