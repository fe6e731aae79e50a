import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Artifact } from '../artifact/model.js';
import { readArtifact } from '../artifact/read-artifact.js';
import { type CompileOptions, maxSourceBytes } from '../compiler/options.js';
import { KernelpactError } from '../errors.js';
import { decodeText, isLfsPointer, readSmallFile, unreadableFile } from '../files.js';
import { definesOf, type SourceFlags } from './flags.js';

interface SourceFile {
  readonly source: string;
  readonly options: CompileOptions;
}

export type KernelFile = SourceFile | { readonly artifact: Artifact };

/** Every binary format has a zero in its header, and source has none. */
async function isSource(path: string): Promise<boolean> {
  try {
    const file = await open(path);
    const { buffer, bytesRead } = await file.read().finally(() => file.close());
    const start = decodeText(buffer.subarray(0, bytesRead));
    return bytesRead > 0 && !start.includes('\0') && !isLfsPointer(start);
  } catch (cause) {
    throw unreadableFile(path, cause);
  }
}

export async function readSourceFile(path: string, flags: SourceFlags): Promise<SourceFile> {
  const source = decodeText(await readSmallFile(path, maxSourceBytes));
  const options = {
    fileName: path,
    defines: definesOf(flags.define),
    includeDirs: [dirname(path), ...(flags.include ?? [])],
    flags: flags.flag,
  };
  return { source, options };
}

/** HIP source or a binary, told apart by content. */
export async function readKernelFile(
  path: string,
  flags: SourceFlags & { insts?: string },
): Promise<KernelFile> {
  const { insts, define, include, flag } = flags;
  if (insts === undefined && (await isSource(path))) return readSourceFile(path, flags);
  if (define || include || flag) {
    const message = `-D, -I and --flag are for source, and ${path} is compiled already.`;
    throw new KernelpactError('invalid-argument', message);
  }
  return { artifact: await readArtifact(path, { insts }) };
}
