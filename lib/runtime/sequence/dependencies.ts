import { AccessTracker } from '../order/access-tracker.js';
import type { Usage, Use } from '../order/usage.js';

interface Touches {
  readonly uses: readonly Use[];
}

/** The pairs (earlier, later) of operations that conflict, one after the other. */
export function inferEdges(operations: readonly Touches[]): Uint32Array {
  const trackers = new Map<Usage, AccessTracker<number>>();
  const newTracker = () => new AccessTracker<number>();
  const edges: number[] = [];
  // For each operation, the last one that was given an edge from it.
  const lastFollower = new Int32Array(operations.length).fill(-1);
  let later = 0;
  const follower = {
    follow(earlier: number): void {
      if (lastFollower[earlier] !== later) edges.push(earlier, later);
      lastFollower[earlier] = later;
    },
  };
  for (const { uses } of operations) {
    for (const { usage, start, end, writes } of uses) {
      entryOf(trackers, usage, newTracker).conflicts(start, end, writes, follower);
    }
    for (const { usage, start, end, writes } of uses) {
      trackers.get(usage)?.record(start, end, writes, later, 0);
    }
    later++;
  }
  return Uint32Array.from(edges);
}

interface Summary {
  use: Use;
  readonly firstAt: number;
}

function entryOf<Key, Value>(map: Map<Key, Value>, key: Key, create: () => Value): Value {
  const value = map.get(key) ?? create();
  map.set(key, value);
  return value;
}

const newEnds = () => new Map<number, Summary>();
const newStarts = () => new Map<number, Map<number, Summary>>();

/** What the operations do together, with each range once. It is read if the first one reads it. */
export function summarize(operations: readonly Touches[]): Use[] {
  const summaries: Summary[] = [];
  const byRange = new Map<Usage, Map<number, Map<number, Summary>>>();
  for (const [index, { uses }] of operations.entries()) {
    for (const use of uses) {
      const byEnd = entryOf(entryOf(byRange, use.usage, newStarts), use.start, newEnds);
      const known = byEnd.get(use.end);
      if (!known) {
        const summary = { use, firstAt: index };
        byEnd.set(use.end, summary);
        summaries.push(summary);
        continue;
      }
      if (use.writes && !known.use.writes) known.use = { ...known.use, writes: true };
      if (use.reads && known.firstAt === index) known.use = { ...known.use, reads: true };
    }
  }
  return summaries.map(({ use }) => use);
}
