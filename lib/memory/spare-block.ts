import { Arena } from './arena.js';
import type { Allotment, Block, Placement } from './blocks.js';

/** One block that serves buffers of any size. */
export class SpareBlock {
  readonly block: Block;
  /** What it holds, without the padding for alignment. */
  readonly size: number;
  readonly #arena: Arena;
  readonly #onRelease: () => void;
  #buffers = 0;

  constructor(block: Block, size: number, onRelease: () => void) {
    this.block = block;
    this.size = size;
    this.#arena = new Arena(block.bytes);
    this.#onRelease = onRelease;
  }

  get isEmpty(): boolean {
    return this.#buffers === 0;
  }

  take(bytes: number, placement: Placement): Allotment | undefined {
    const offset = placement === this.block.placement ? this.#arena.take(bytes) : undefined;
    if (offset === undefined) return undefined;
    this.#buffers++;
    const release = (): void => {
      this.#arena.give(offset, bytes);
      this.#buffers--;
      this.#onRelease();
    };
    return { block: this.block, offset, release };
  }
}
