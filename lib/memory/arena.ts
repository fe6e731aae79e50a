import { contractLimits } from '../contract/limits.js';

interface Gap {
  start: number;
  end: number;
}

/** Hands out aligned ranges of one block, lowest first. */
export class Arena {
  /** In order, and never adjacent. */
  readonly #gaps: Gap[];

  /** The block size that holds up to 1024 buffers of `bytes` in all, with their padding. */
  static blockBytes(bytes: number): number {
    return bytes + Math.min(bytes, 1024) * contractLimits.align;
  }

  constructor(blockBytes: number) {
    this.#gaps = [{ start: 0, end: blockBytes }];
  }

  take(bytes: number): number | undefined {
    if (bytes === 0) return 0;
    const size = padded(bytes);
    const index = this.#gaps.findIndex((gap) => gap.end - gap.start >= size);
    const gap = this.#gaps[index];
    if (!gap) return undefined;
    gap.start += size;
    if (gap.start === gap.end) this.#gaps.splice(index, 1);
    return gap.start - size;
  }

  give(start: number, bytes: number): void {
    if (bytes === 0) return;
    const freed = { start, end: start + padded(bytes) };
    let index = this.#gaps.findLastIndex((gap) => gap.end <= start) + 1;
    let merged = 0;
    const [before, after] = [this.#gaps[index - 1], this.#gaps[index]];
    if (after?.start === freed.end) {
      freed.end = after.end;
      merged++;
    }
    if (before?.end === freed.start) {
      freed.start = before.start;
      merged++;
      index--;
    }
    this.#gaps.splice(index, merged, freed);
  }
}

function padded(bytes: number): number {
  return Math.ceil(bytes / contractLimits.align) * contractLimits.align;
}
