import { Arena } from './arena.js';
import type { Allotment, Block, Placement } from './blocks.js';

/** Serves buffers of any size for a while, and is given up once it is closed and empty. */
export class SpareBlock {
  readonly #block: Block;
  readonly #arena: Arena;
  readonly #giveUp: () => void;
  #buffers = 0;
  #isClosed = false;

  constructor(block: Block, giveUp: () => void) {
    this.#block = block;
    this.#arena = new Arena(block.bytes);
    this.#giveUp = giveUp;
  }

  take(bytes: number, placement: Placement): Allotment | undefined {
    const offset = placement === this.#block.placement ? this.#arena.take(bytes) : undefined;
    if (offset === undefined) return undefined;
    this.#buffers++;
    const release = (): void => {
      this.#arena.give(offset, bytes);
      if (--this.#buffers === 0 && this.#isClosed) this.#giveUp();
    };
    return { block: this.#block, offset, release };
  }

  close(): void {
    this.#isClosed = true;
    if (this.#buffers === 0) this.#giveUp();
  }
}
