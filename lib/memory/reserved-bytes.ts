import { disposedError, invalidArgument } from '../arguments.js';
import { KernelpactError } from '../errors.js';
import type { Account } from './account.js';
import { Arena } from './arena.js';
import type { Allotment, Block, Payer, Placement, Refund } from './blocks.js';
import { Pool } from './pool.js';
import { SpareBlock } from './spare-block.js';

interface Backing {
  readonly block: Block;
  readonly arena: Arena;
}

/** A reservation's state, which its buffers share and which can outlive it. */
export class ReservedBytes implements Payer {
  /** What may be in use at once. */
  size: number;
  used = 0;
  isClosed = false;
  backing: Backing | undefined;
  readonly account: Account;
  readonly label: string;

  readonly #pool = new Pool();
  #charged: number;
  /** Bytes of the blocks that exist, disposed ones included. */
  #allocated = 0;
  /** How many of them are disposed and not yet free. */
  #returning = 0;
  #spare: SpareBlock | undefined;

  /** The bytes have been taken from the account's ledger. */
  constructor(account: Account, label: string, bytes: number) {
    this.account = account;
    this.label = label;
    this.size = bytes;
    this.#charged = bytes;
  }

  back(block: Block): void {
    this.backing = { block, arena: new Arena(block.bytes) };
    this.#allocated += block.bytes;
  }

  allocate(bytes: number, placement: Placement): Allotment {
    this.#checkRoom(bytes);
    const { block, offset, release } = this.backing
      ? this.#carve(this.backing, bytes, placement)
      : this.#takeBlock(bytes, placement);
    this.used += bytes;
    return {
      block,
      offset,
      release: () => {
        this.used -= bytes;
        release();
        if (this.isClosed) this.#windDown();
      },
    };
  }

  charge(_label: string, bytes: number): Refund {
    this.#checkRoom(bytes);
    this.used += bytes;
    this.#allocated += bytes;
    return (freed) => {
      this.used -= bytes;
      this.#returning++;
      this.account.expectBack(bytes, freed, () => this.#forget(bytes));
      if (this.isClosed) this.#windDown();
    };
  }

  shrink(bytes: number): void {
    if (bytes === this.size) return;
    const { backing } = this;
    if (backing) {
      if (this.used > 0 || !this.account.source.isIdle(backing.block)) {
        const message = `"${this.label}" is one allocation, so it shrinks only while it is empty and the device is idle`;
        throw new KernelpactError('busy', message);
      }
      this.backing = undefined;
      this.#free(backing.block);
    }
    this.size = bytes;
    this.#emptyPool();
    this.#settle();
    if (backing) {
      this.back(this.account.allocateUncharged(Arena.blockBytes(bytes), backing.block.placement));
    }
  }

  close(): void {
    if (this.isClosed) return;
    this.isClosed = true;
    this.size = 0;
    this.#windDown();
  }

  #checkRoom(bytes: number): void {
    if (this.isClosed) throw disposedError('reservation');
    const free = this.size - this.used;
    if (bytes > free) {
      const message = `No room for ${bytes} bytes in "${this.label}": ${free} of its ${this.size} bytes are free`;
      throw new KernelpactError('out-of-memory', message, { remedy: 'Reserve more.' });
    }
  }

  #carve({ block, arena }: Backing, bytes: number, placement: Placement): Allotment {
    if (placement !== block.placement) {
      throw invalidArgument(
        'placement',
        `${block.placement}, which backs the reservation`,
        placement,
      );
    }
    const offset = arena.take(bytes);
    // The free bytes are there, but not in one piece.
    if (offset === undefined) return this.#takeBlock(bytes, placement);
    return { block, offset, release: () => arena.give(offset, bytes) };
  }

  // Disposed blocks that the device still uses, and gaps too small to use, do not count against
  // the holder, or allocating within a reservation could fail. They are bounded by its size again.
  #takeBlock(bytes: number, placement: Placement): Allotment {
    const block = this.#pool.take(bytes, bytes, placement) ?? this.#newBlock(bytes, placement);
    if (!block) return this.#takeFromSpare(bytes, placement);
    return { block, offset: 0, release: () => this.#pool.put(block) };
  }

  #newBlock(bytes: number, placement: Placement): Block | undefined {
    if (this.#allocated + bytes > this.size) this.#emptyPool();
    if (bytes > this.#allowance) return undefined;
    const block = this.account.allocateUncharged(bytes, placement);
    this.#allocated += bytes;
    return block;
  }

  get #allowance(): number {
    const padding = this.backing ? this.backing.block.bytes - this.size : 0;
    return 2 * this.size + padding + (this.#spare?.size ?? 0) - this.#allocated;
  }

  // With the allowance spent, one block of the whole size serves until the device catches up.
  #takeFromSpare(bytes: number, placement: Placement): Allotment {
    if (!this.#spare) {
      const { size } = this;
      const block = this.account.allocateUncharged(Arena.blockBytes(size), placement);
      this.#allocated += size;
      this.#spare = new SpareBlock(block, size, () => this.#freeSpareIfUnneeded());
    }
    const allotment = this.#spare.take(bytes, placement);
    if (allotment) return allotment;
    const message = `The device is still using too many disposed buffers of "${this.label}"`;
    throw new KernelpactError('busy', message, { remedy: 'Await memory.trim() first.' });
  }

  // A spare that live buffers hold stays in service, so that there is never a second one.
  #freeSpareIfUnneeded(): void {
    const spare = this.#spare;
    if (!spare?.isEmpty || this.#returning > 0) return;
    this.#spare = undefined;
    this.#free(spare.block, spare.size);
  }

  #windDown(): void {
    this.#emptyPool();
    if (this.backing && this.used === 0) {
      const { block } = this.backing;
      this.backing = undefined;
      this.#free(block);
    }
    this.#settle();
  }

  #emptyPool(): void {
    for (const block of this.#pool.drain()) this.#free(block);
  }

  #free(block: Block, countedBytes = block.bytes): void {
    this.#returning++;
    this.account.retire(block, () => this.#forget(countedBytes));
  }

  #forget(bytes: number): void {
    this.#allocated -= bytes;
    this.#returning--;
    this.#freeSpareIfUnneeded();
    this.#settle();
  }

  #settle(): void {
    const surplus = this.#charged - Math.max(this.size, this.#allocated);
    if (surplus <= 0) return;
    this.#charged -= surplus;
    this.account.ledger.give(this.label, surplus);
  }
}
