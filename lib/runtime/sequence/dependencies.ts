import { AccessTracker } from '../order/access-tracker.js';
import type { Usage, Use } from '../order/usage.js';

interface Touches {
  readonly uses: readonly Use[];
}

/** The pairs (earlier, later) of operations that conflict, one after the other. */
export function inferEdges(operations: readonly Touches[]): Uint32Array {
  const trackers = new Map<Usage, AccessTracker<number>>();
  const trackerOf = (usage: Usage): AccessTracker<number> => {
    if (!trackers.has(usage)) trackers.set(usage, new AccessTracker());
    return trackers.get(usage) as AccessTracker<number>;
  };

  const edges: number[] = [];
  for (const [later, { uses }] of operations.entries()) {
    const earlier = new Set<number>();
    const follower = { follow: (index: number) => void earlier.add(index) };
    for (const { usage, start, end, writes } of uses) {
      trackerOf(usage).conflicts(start, end, writes, follower);
    }
    for (const { usage, start, end, writes } of uses) {
      trackerOf(usage).record(start, end, writes, later, 0);
    }
    for (const index of earlier) edges.push(index, later);
  }
  return Uint32Array.from(edges);
}

/** What the operations do together, with each range once. A range counts as read if that is first. */
export function summarize(operations: readonly Touches[]): Use[] {
  const ranges = new Map<Usage, Map<string, { use: Use; firstAt: number }>>();
  for (const [index, { uses }] of operations.entries()) {
    for (const use of uses) {
      const known = ranges.get(use.usage) ?? new Map();
      ranges.set(use.usage, known);
      const key = `${use.start}-${use.end}`;
      const { use: first, firstAt } = known.get(key) ?? { use, firstAt: index };
      const reads = first.reads || (use.reads && firstAt === index);
      known.set(key, { use: { ...use, reads, writes: first.writes || use.writes }, firstAt });
    }
  }
  return [...ranges.values()].flatMap((known) => [...known.values()].map(({ use }) => use));
}
