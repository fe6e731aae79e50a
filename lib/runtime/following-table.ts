import type { Move } from '../memory/blocks.js';
import { addressBytes, type Place, storeAddresses } from './addresses.js';
import { type DeviceBlock, useOf } from './device-block.js';
import type { Use } from './order/usage.js';
import type { Session } from './session.js';

const tablesInto = new WeakMap<DeviceBlock, Set<FollowingTable>>();

/** A pointer table that lists buffers which can move, and is rewritten when they do. */
export class FollowingTable {
  readonly #table: Place;
  readonly #entries: readonly Place[];
  readonly #blocks: ReadonlySet<DeviceBlock>;

  constructor(table: Place, entries: readonly Place[]) {
    this.#table = table;
    this.#entries = entries;
    const movable = entries.filter(({ position }) => position.canMove);
    this.#blocks = new Set(movable.map(({ block }) => block));
    for (const block of this.#blocks) {
      tablesInto.set(block, (tablesInto.get(block) ?? new Set()).add(this));
    }
  }

  /** The moves are those of one slide, which leaves no buffer between them where it is. */
  static affectedBy(block: DeviceBlock, moves: readonly Move[]): FollowingTable[] {
    const [first, last] = [moves[0], moves.at(-1)] as [Move, Move];
    const isMoving = ({ block: own, position: { offset } }: Place) =>
      own === block && offset >= first.from && offset < last.from + last.bytes;
    return [...(tablesInto.get(block) ?? [])].filter((table) => table.#entries.some(isMoving));
  }

  /** Conflicts with every kernel that takes the table. */
  get exclusiveUse(): Use {
    return useOf(this.#table.span(addressBytes * this.#entries.length), 'update');
  }

  /**
   * Rewrites the entries that have moved since `Position.moves` was this. Only those, since the
   * other buffers may have been freed.
   */
  followMoves(session: Session, since: number): void {
    const entries = this.#entries;
    const hasMoved = (index: number) => (entries[index]?.position.movedAt ?? 0) > since;
    for (let first = 0; first < entries.length; first++) {
      if (!hasMoved(first)) continue;
      let end = first + 1;
      while (hasMoved(end)) end++;
      const part = this.#table.span(addressBytes * (end - first), addressBytes * first);
      storeAddresses(session, part, entries.slice(first, end));
      first = end;
    }
  }

  /** Call when the table's memory is released. */
  release(): void {
    for (const block of this.#blocks) tablesInto.get(block)?.delete(this);
  }
}
