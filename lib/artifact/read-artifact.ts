import { fileURLToPath } from 'node:url';
import { isAnyArrayBuffer, isUint8Array } from 'node:util/types';
import { KernelpactError } from '../errors.js';
import type { StoredImage } from './containers.js';
import { checkLimit, limits } from './limits.js';
import { within } from './messages.js';
import type { Artifact } from './model.js';
import { fileSource, ownedSource } from './source.js';

interface Origin {
  readonly path: string | undefined;
  readonly images: readonly StoredImage[];
}

/** Kept out of reach, so that an artifact cannot be forged or its bytes changed. */
const origins = new WeakMap<Artifact, Origin>();

/**
 * Reads and checks a kernel binary: an AMD code object, an offload bundle, or a library or
 * executable that embeds some. The format is told from the content. Bytes are copied at once.
 *
 * @throws KernelpactError with code `unreadable-file`, `invalid-artifact` or `limit-exceeded`.
 */
export async function readArtifact(
  file: string | URL | Uint8Array | ArrayBuffer,
): Promise<Artifact> {
  const input = pathOrCopy(file);
  const path = typeof input === 'string' ? input : undefined;
  return naming(path, async () => {
    // The parsers bring libraries that a program which reads no artifact does not need.
    const { readContents, screenLargeFile } = await import('./containers.js');
    const source =
      typeof input === 'string' ? await fileSource(input, screenLargeFile) : ownedSource(input);
    const { format, images } = await readContents(source);
    const artifact = { format, digest: source.digest, images: images.map(({ image }) => image) };
    origins.set(artifact, { path, images });
    return deepFreeze(artifact);
  });
}

/** Throws unless `artifact` came from `readArtifact`. */
export function checkIsArtifact(artifact: Artifact): void {
  if (origins.has(artifact)) return;
  throw new KernelpactError('invalid-argument', 'The artifact did not come from readArtifact.', {
    remedy: 'Pass the result of `await readArtifact(pathOrBytes)` itself, not a copy.',
  });
}

/** A private copy of the very bytes that one of the artifact's images was read from. */
export async function copyImageBytes(artifact: Artifact, index: number): Promise<Uint8Array> {
  const { path, images } = origins.get(artifact) as Origin;
  const { source } = images[index] as StoredImage;
  const { data } = await naming(path, () => source.read(0, source.size, 'the image'));
  return new Uint8Array(data);
}

function pathOrCopy(file: unknown): string | Uint8Array {
  if (typeof file === 'string') return file;
  if (file instanceof URL && file.protocol === 'file:') return fileURLToPath(file);
  if (!isUint8Array(file) && !isAnyArrayBuffer(file)) {
    const message = 'readArtifact takes a path, a file: URL, a Uint8Array or an ArrayBuffer.';
    throw new KernelpactError('invalid-argument', message);
  }
  checkLimit('The size of the file', file.byteLength, limits.fileBytes);
  // A detached buffer has no length, and cannot be viewed.
  if (file.byteLength === 0) return new Uint8Array();
  return new Uint8Array(isUint8Array(file) ? file : new Uint8Array(file));
}

function naming<T>(path: string | undefined, work: () => Promise<T>): Promise<T> {
  return within(path && `Cannot read ${path}`, work);
}

function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value !== null) {
    for (const field of Object.values(value)) deepFreeze(field);
  }
  return Object.freeze(value);
}
