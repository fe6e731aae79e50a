import type { Block, Placement } from './blocks.js';

const binsPerDoubling = 8;

const binOf = (bytes: number): number => Math.floor(Math.log2(bytes + 1) * binsPerDoubling);

/** Only the newest blocks of a bin are looked at, so that taking one stays cheap. */
const searchDepth = 16;

/** Blocks that nobody owns, kept for the next allocation of about their size. */
export class Pool {
  bytes = 0;
  readonly #bins: Record<Placement, Block[][]> = { device: [], pinned: [], shared: [] };

  put(block: Block): void {
    const bins = this.#bins[block.placement];
    const index = binOf(block.bytes);
    bins[index] ??= [];
    bins[index].push(block);
    this.bytes += block.bytes;
  }

  /** A block of `bytes` to `mostBytes`, from the bin of that size or the next. */
  take(bytes: number, mostBytes: number, placement: Placement): Block | undefined {
    const first = binOf(bytes);
    for (let index = first; index <= first + 1; index++) {
      const bin = this.#bins[placement][index];
      if (!bin) continue;
      for (let at = bin.length - 1; at >= 0 && at >= bin.length - searchDepth; at--) {
        const block = bin[at] as Block;
        if (block.bytes < bytes || block.bytes > mostBytes) continue;
        bin[at] = bin[bin.length - 1] as Block;
        bin.pop();
        this.bytes -= block.bytes;
        return block;
      }
    }
    return undefined;
  }

  drain(): Block[] {
    this.bytes = 0;
    return Object.values(this.#bins).flatMap((bins) => bins.splice(0).flat());
  }
}
