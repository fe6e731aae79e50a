import type { Position } from './position.js';

/** A live range of a block. */
export interface Tenant {
  readonly position: Position;
  readonly bytes: number;
  /** With its padding. */
  readonly size: number;
}

export interface Slide {
  readonly tenant: Tenant;
  readonly to: number;
}

/**
 * The run of neighbours that, slid down against what lies before it, opens a gap of `wanted` bytes
 * and moves the fewest. Undefined if there is none.
 */
export function cheapestSlide(
  tenants: readonly Tenant[],
  blockBytes: number,
  wanted: number,
): Slide[] | undefined {
  const inOrder = tenants.toSorted((a, b) => a.position.offset - b.position.offset);
  const gapStartBefore = (index: number): number => {
    const previous = inOrder[index - 1];
    return previous ? previous.position.offset + previous.size : 0;
  };

  let best: { first: number; last: number; moved: number } | undefined;
  let first = 0;
  let moved = 0;
  for (const [last, tenant] of inOrder.entries()) {
    if (tenant.position.anchors > 0) {
      first = last + 1;
      moved = 0;
      continue;
    }
    moved += tenant.size;
    const gapEnd = inOrder[last + 1]?.position.offset ?? blockBytes;
    while (first <= last && gapEnd - gapStartBefore(first) - moved >= wanted) {
      if (!best || moved < best.moved) best = { first, last, moved };
      moved -= (inOrder[first++] as Tenant).size;
    }
  }
  if (!best) return undefined;

  let end = gapStartBefore(best.first);
  return inOrder.slice(best.first, best.last + 1).map((tenant) => {
    end += tenant.size;
    return { tenant, to: end - tenant.size };
  });
}
