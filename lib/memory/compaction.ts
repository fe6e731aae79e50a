import type { Move } from './blocks.js';
import type { Position } from './position.js';

/** A live range of a block. */
export interface Tenant {
  readonly position: Position;
  readonly bytes: number;
  /** With its padding. */
  readonly size: number;
}

/** Neighbours that are to be packed at the start of a range, which holds only them and gaps. */
export interface Slide {
  readonly tenants: readonly Tenant[];
  readonly start: number;
  readonly end: number;
}

/** The slide that opens a gap of `wanted` bytes and moves the fewest, if there is one. */
export function cheapestSlide(
  tenants: readonly Tenant[],
  blockBytes: number,
  wanted: number,
): Slide | undefined {
  const inOrder = tenants.toSorted((a, b) => a.position.offset - b.position.offset);
  const gapStartBefore = (index: number): number => {
    const previous = inOrder[index - 1];
    return previous ? previous.position.offset + previous.size : 0;
  };

  let best: { first: number; last: number; end: number; moved: number } | undefined;
  let first = 0;
  let moved = 0;
  for (const [last, tenant] of inOrder.entries()) {
    moved += tenant.size;
    const gapEnd = inOrder[last + 1]?.position.offset ?? blockBytes;
    while (first <= last && gapEnd - gapStartBefore(first) - moved >= wanted) {
      if (!best || moved < best.moved) best = { first, last, end: gapEnd, moved };
      moved -= (inOrder[first++] as Tenant).size;
    }
  }
  if (!best) return undefined;
  const run = inOrder.slice(best.first, best.last + 1);
  return { tenants: run, start: gapStartBefore(best.first), end: best.end };
}

/** Tenants that touch go as one. */
export function movesOf({ tenants, start }: Slide): Move[] {
  const moves: { from: number; to: number; bytes: number }[] = [];
  let to = start;
  for (const { position, size } of tenants) {
    const last = moves.at(-1);
    if (last && last.from + last.bytes === position.offset) last.bytes += size;
    else moves.push({ from: position.offset, to, bytes: size });
    to += size;
  }
  return moves;
}
