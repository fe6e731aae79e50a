import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { type ErrorCode, KernelpactError } from '../errors.js';

export const packageRoot = fileURLToPath(new URL('../..', import.meta.url));

let loaded: unknown;

/** Loads the addon on first use. `Surface` types the part that the caller needs. */
export function loadAddon<Surface>(): Surface {
  if (loaded) return loaded as Surface;
  const require = createRequire(import.meta.url);
  try {
    const addon = require('node-gyp-build')(packageRoot);
    addon.setErrorFactory(
      (code: ErrorCode, text: string, remedy?: string) =>
        new KernelpactError(code, text, { remedy }),
    );
    loaded = addon;
  } catch (cause) {
    throw new KernelpactError('no-runtime', `The kernelpact addon does not load: ${cause}`, {
      remedy: 'Build it with "npm rebuild kernelpact", which needs g++, make and Python.',
      cause,
    });
  }
  return loaded as Surface;
}
