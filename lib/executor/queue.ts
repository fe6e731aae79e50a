import { bytesOf, type Entry, groupByRun, type Run } from './run.js';

/** The items that wait for a slot, oldest run first. */
export class Queue {
  items = 0;
  #bytes = 0;
  /** Each run's entries, last first, so that taking one is a pop. */
  #runs = new Map<Run, Entry[]>();
  readonly #maxItems: number;
  readonly #targetBytes: number;

  constructor(maxItems: number, targetBytes: number) {
    this.#maxItems = maxItems;
    this.#targetBytes = targetBytes;
  }

  get hasFullBatch(): boolean {
    return this.items >= this.#maxItems || this.#bytes >= this.#targetBytes;
  }

  get oldest(): Run | undefined {
    return this.#runs.keys().next().value;
  }

  add(run: Run, entries: readonly Entry[]): void {
    if (entries.length === 0) return;
    this.#runs.set(run, (this.#runs.get(run) ?? []).concat(entries.toReversed()));
    this.items += entries.length;
    this.#bytes += bytesOf(entries);
  }

  /** Entries that were taken get their turn back. */
  putBack(entries: readonly Entry[]): void {
    for (const [run, group] of groupByRun(entries)) {
      if (!run.isAborted) this.add(run, group);
    }
    this.#runs = new Map([...this.#runs].sort(([a], [b]) => a.startedAt - b.startedAt));
  }

  remove(run: Run): void {
    const entries = this.#runs.get(run) ?? [];
    this.#runs.delete(run);
    this.items -= entries.length;
    this.#bytes -= bytesOf(entries);
  }

  /** As many as fit, in order. One that is over the target goes alone. */
  takeBatch(): Entry[] {
    const batch: Entry[] = [];
    let bytes = 0;
    for (const [run, entries] of this.#runs) {
      for (let next = entries.at(-1); next; next = entries.at(-1)) {
        const fits = batch.length < this.#maxItems && bytes + next.bytes <= this.#targetBytes;
        if (!fits && batch.length > 0) return batch;
        entries.pop();
        batch.push(next);
        bytes += next.bytes;
        this.items--;
        this.#bytes -= next.bytes;
      }
      this.#runs.delete(run);
    }
    return batch;
  }
}
