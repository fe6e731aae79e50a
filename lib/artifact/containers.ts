// Finds the images in a file, by content alone.
import { bundleMagic, entrySource, readBundle } from './bundle.js';
import { malformed } from './bytes.js';
import { imageFormats } from './image-formats.js';
import { checkLimit, limits } from './limits.js';
import type { Image } from './model.js';
import { readHead, type Source } from './source.js';

export interface StoredImage {
  readonly image: Image;
  /** The bytes that `image` was read from. They may be shared, so copy before giving them away. */
  bytes(): Promise<Uint8Array>;
}

export interface Contents {
  readonly format: string;
  readonly images: readonly StoredImage[];
}

export async function readContents(source: Source): Promise<Contents> {
  const head = await readHead(source, 64);
  if (head.startsWith(bundleMagic)) {
    const images: StoredImage[] = [];
    for (const entry of (await readBundle(source)).entries) {
      images.push(...(await readImage(entrySource(source, entry))).images);
    }
    return { format: 'bundle', images };
  }
  return readImage(source);
}

async function readImage(source: Source): Promise<Contents> {
  checkLimit('The size of an image', source.size, limits.imageBytes);
  const read = () => source.read(0, source.size, 'the image');
  const bytes = await read();
  const format = imageFormats.find((candidate) => candidate.recognises(bytes));
  if (!format) throw malformed('It is not a kernel binary of any known format.');
  const stored = { image: format.read(bytes), bytes: async () => (await read()).data };
  return { format: format.name, images: [stored] };
}
