import type { SignatureHeader } from '../artifact/signatures.js';
import type { Job } from './options.js';
import type { Workspace } from './workspace.js';

export interface RawImage {
  readonly bytes: Uint8Array;
  /** For the image's signature records, in their order. */
  readonly headers: readonly SignatureHeader[];
  readonly log: string;
}

/** One installed compiler. */
export interface Toolchain {
  /** Changes whenever the same job could give other code. */
  readonly identity: string;
  /** Throws a `CompilerRefusal` if the compiler ran and gave no image. */
  build(job: Job, workspace: Workspace, signal: AbortSignal): Promise<RawImage>;
}

/** Stays inside this layer: callers who share a compile each get an error of their own. */
export class CompilerRefusal extends Error {
  constructor(
    readonly log: string,
    /** How the compiler ended, if it did not end by reporting errors. */
    readonly crash?: string,
  ) {
    super(log);
  }
}

/** Remembers successes only, so that a compiler installed later is found. */
export function remembering<T>(): (key: unknown, find: () => Promise<T>) => Promise<T> {
  const known = new Map<string, Promise<T>>();
  return (key, find) => {
    const text = JSON.stringify(key);
    const found = known.get(text) ?? find();
    known.set(text, found);
    found.catch(() => known.delete(text));
    return found;
  };
}
