// The version of what our compiler adds to an image: the signature records, the host's mark and
// the way in which host code is called. Users store images, so every version stays readable.
import { malformed } from './bytes.js';

export const ownFormatVersion = 1;

/** Comes before all other checks, since a later version may change what they look at. */
export function refuseLaterFormat(version: unknown): void {
  if (typeof version !== 'number' || version <= ownFormatVersion) return;
  throw malformed(
    `It is of kernelpact's format ${version}, and this release reads up to ${ownFormatVersion}.`,
    'Upgrade kernelpact, or compile the source again with this release.',
  );
}
