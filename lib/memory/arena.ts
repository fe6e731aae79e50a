import { contractLimits } from '../contract/limits.js';
import type { Move } from './blocks.js';
import { cheapestSlide, movesOf, type Slide, type Tenant } from './compaction.js';
import { Position } from './position.js';

interface Gap {
  start: number;
  end: number;
}

// The room for padding is 256 KiB and a thousandth. The worst case, buffers of one byte, would take
// 256 times the memory.
const leastPaddedBuffers = 1024;
const bytesPerPaddedBuffer = 2 ** 18;

/** Hands out aligned ranges of one block, lowest first. */
export class Arena {
  /** What alignment adds to the ranges that are out. */
  padding = 0;
  readonly #blockBytes: number;
  /** In order, and never adjacent. */
  readonly #gaps: Gap[];
  readonly #tenants = new Set<Tenant>();

  /** The block size that holds buffers of `bytes` in all, and the padding of so many. */
  static blockBytes(bytes: number): number {
    const paddedBuffers = leastPaddedBuffers + Math.floor(bytes / bytesPerPaddedBuffer);
    return bytes + Math.min(bytes, paddedBuffers) * contractLimits.align;
  }

  constructor(blockBytes: number) {
    this.#blockBytes = blockBytes;
    this.#gaps = [{ start: 0, end: blockBytes }];
  }

  /** For at least one byte. */
  take(bytes: number): Tenant | undefined {
    const size = padded(bytes);
    const index = this.#gaps.findIndex((gap) => gap.end - gap.start >= size);
    const gap = this.#gaps[index];
    if (!gap) return undefined;
    const tenant = { position: new Position(gap.start), bytes, size };
    gap.start += size;
    if (gap.start === gap.end) this.#gaps.splice(index, 1);
    this.#tenants.add(tenant);
    this.padding += size - bytes;
    return tenant;
  }

  give(tenant: Tenant): void {
    this.#tenants.delete(tenant);
    this.padding -= tenant.size - tenant.bytes;
    this.#vacate(tenant);
  }

  /**
   * Slides tenants together until there is a gap for `bytes`, unless padding rules that out.
   * `move` must shift their contents, as `BlockSource.move` does.
   */
  makeGap(bytes: number, move: (moves: Move[], updatePositions: () => void) => void): void {
    const slide = cheapestSlide([...this.#tenants], this.#blockBytes, padded(bytes));
    if (slide) move(movesOf(slide), () => this.#pack(slide));
  }

  #pack(slide: Slide): void {
    let end = slide.start;
    for (const tenant of slide.tenants) {
      tenant.position.moveTo(end);
      end += tenant.size;
    }
    const first = this.#gaps.findIndex((gap) => gap.start >= slide.start);
    const last = this.#gaps.findLastIndex((gap) => gap.end <= slide.end);
    this.#gaps.splice(first, last - first + 1, { start: end, end: slide.end });
  }

  #vacate({ position: { offset }, size }: Tenant): void {
    const freed = { start: offset, end: offset + size };
    let index = this.#gaps.findLastIndex((gap) => gap.end <= offset) + 1;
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
