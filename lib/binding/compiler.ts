import { loadAddon } from './addon.js';

export type RtcPlatform = 'amd' | 'nvidia';

export interface RtcResult {
  /** Empty on success. */
  readonly failure: string;
  readonly log: string;
  readonly image: Uint8Array;
  /** For each name expression; empty where the compiler found none. */
  readonly symbols: readonly string[];
}

/** These calls block, and can end the process: make them only in the compiler's child. */
interface CompilerSurface {
  /** The file that the loader chooses for `library`. */
  locateRtc(platform: RtcPlatform, library: string): string;
  compileWithRtc(
    platform: RtcPlatform,
    library: string,
    source: string,
    options: readonly string[],
    nameExpressions: readonly string[],
  ): RtcResult;
}

export const loadCompilerBinding = (): CompilerSurface => loadAddon<CompilerSurface>();
