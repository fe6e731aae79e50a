// The kinds of code that a file or a bundle entry can be. Each is known by its content.
import { amdCodeObject } from './amd/code-object.js';
import type { Bytes } from './bytes.js';
import { hostObject } from './host.js';
import type { Image } from './model.js';
import { cubin } from './nvidia.js';

export interface ImageFormat {
  /** The artifact's `format` when such an image is the whole file. */
  readonly name: string;
  /** May throw on damage that it meets while looking. */
  recognises(bytes: Bytes): boolean;
  /** Checks everything that the driver will rely on. The result must not refer to `bytes`. */
  read(bytes: Bytes): Image;
}

export const imageFormats: readonly ImageFormat[] = [amdCodeObject, cubin, hostObject];
