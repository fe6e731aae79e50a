import { checkCount, disposedError, invalidArgument } from '../arguments.js';
import { KernelpactError } from '../errors.js';
import type { Account } from './account.js';
import { Arena } from './arena.js';
import type { Allotment, Block, Payer, Placement, Refund } from './blocks.js';
import { Pool } from './pool.js';

interface Backing {
  readonly block: Block;
  readonly arena: Arena;
}

/** Only a backstop: a reservation that was never disposed gives its bytes back when collected. */
const forgotten = new FinalizationRegistry<ReservedBytes>((reserved) => reserved.close());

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

  #takeBlock(bytes: number, placement: Placement): Allotment {
    const block = this.#pool.take(bytes, bytes, placement) ?? this.#newBlock(bytes, placement);
    return { block, offset: 0, release: () => this.#pool.put(block) };
  }

  // Disposed blocks that the device still uses, and gaps too small to use, do not count against
  // the holder, or allocating within a reservation could fail. They are bounded by its size again.
  #newBlock(bytes: number, placement: Placement): Block {
    if (this.#allocated + bytes > this.size) this.#emptyPool();
    const padding = this.backing ? this.backing.block.bytes - this.size : 0;
    if (this.#allocated - padding + bytes > 2 * this.size) {
      const message = `The device is still using too many disposed buffers of "${this.label}"`;
      throw new KernelpactError('busy', message, { remedy: 'Await memory.trim() first.' });
    }
    const block = this.account.allocateUncharged(bytes, placement);
    this.#allocated += bytes;
    return block;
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

  #free(block: Block): void {
    this.account.retire(block, () => this.#forget(block.bytes));
  }

  #forget(bytes: number): void {
    this.#allocated -= bytes;
    this.#settle();
  }

  #settle(): void {
    const surplus = this.#charged - Math.max(this.size, this.#allocated);
    if (surplus <= 0) return;
    this.#charged -= surplus;
    this.account.ledger.give(this.label, surplus);
  }
}

/** Bytes of a budget that are set apart for one holder. Pass it to `alloc` or `upload`. */
export class Reservation implements Disposable {
  readonly #reserved: ReservedBytes;

  /** @internal */
  constructor(reserved: ReservedBytes) {
    this.#reserved = reserved;
    forgotten.register(this, reserved, this);
  }

  /** @internal */
  static stateOf(value: unknown): ReservedBytes {
    if (typeof value === 'object' && value !== null && #reserved in value) return value.#reserved;
    throw invalidArgument('reservation', 'a reservation', value);
  }

  get label(): string {
    return this.#reserved.label;
  }

  /** 0 once disposed. */
  get bytes(): number {
    return this.#reserved.size;
  }

  /** The bytes of its live buffers. */
  get used(): number {
    return this.#reserved.used;
  }

  get backed(): boolean {
    return this.#reserved.backing !== undefined;
  }

  /** Gives back all but `bytes`, which must cover what is in use. */
  shrink(bytes: number): void {
    if (this.#reserved.isClosed) throw disposedError('reservation');
    if (checkCount('bytes', bytes, this.bytes) < this.used) {
      throw invalidArgument('bytes', `at least the ${this.used} in use`, bytes);
    }
    this.#reserved.shrink(bytes);
  }

  /** Gives back what is unused. Live buffers stay valid, and give back theirs when disposed. */
  dispose(): void {
    forgotten.unregister(this);
    this.#reserved.close();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }
}
