import type { Ledger, MemoryStats } from './ledger.js';

interface Request {
  readonly label: string;
  readonly bytes: number;
  readonly onGranted: () => void;
  /** Set once it fits here and has moved on to the parent's queue. */
  withdrawFromParent?: () => void;
}

/** A limit within another ledger. Bytes must fit here first, and then there. */
export class NestedLedger implements Ledger {
  onPressure = (): void => {};
  readonly limit: number;
  readonly #parent: Ledger;
  readonly #name: string;
  readonly #held = new Map<string, number>();
  readonly #queue = new Set<Request>();
  #queuedBytes = 0;
  #reserved = 0;
  #peak = 0;

  constructor(parent: Ledger, name: string, limit: number) {
    this.#parent = parent;
    this.#name = name;
    this.limit = limit;
  }

  get shortfall(): number {
    return Math.max(0, this.#reserved + this.#queuedBytes - this.limit);
  }

  tryTake(label: string, bytes: number): boolean {
    if (this.#queue.size > 0 || this.#reserved + bytes > this.limit) return false;
    if (!this.#parent.tryTake(this.#inParent(label), bytes)) return false;
    this.#count(label, bytes);
    return true;
  }

  give(label: string, bytes: number): void {
    this.#count(label, -bytes);
    this.#parent.give(this.#inParent(label), bytes);
    this.#promote();
  }

  request(label: string, bytes: number, onGranted: () => void): () => void {
    const request: Request = { label, bytes, onGranted };
    this.#queue.add(request);
    this.#queuedBytes += bytes;
    this.#promote();
    if (this.shortfall > 0) this.onPressure();
    return () => {
      if (!this.#queue.delete(request)) return;
      if (request.withdrawFromParent) {
        this.#count(label, -bytes);
        request.withdrawFromParent();
      } else {
        this.#queuedBytes -= bytes;
      }
      this.#promote();
    };
  }

  totals(): MemoryStats {
    return {
      budget: this.limit,
      reserved: this.#reserved,
      peak: this.#peak,
      waiting: this.#queue.size,
      holders: [...this.#held].map(([label, bytes]) => ({ label, bytes })),
    };
  }

  #inParent(label: string): string {
    return `${this.#name}/${label}`;
  }

  #count(label: string, change: number): void {
    const held = (this.#held.get(label) ?? 0) + change;
    if (held === 0) this.#held.delete(label);
    else this.#held.set(label, held);
    this.#reserved += change;
    this.#peak = Math.max(this.#peak, this.#reserved);
  }

  #promote(): void {
    for (const request of this.#queue) {
      const { label, bytes, onGranted } = request;
      if (request.withdrawFromParent) continue;
      if (this.#reserved + bytes > this.limit) return;
      this.#queuedBytes -= bytes;
      this.#count(label, bytes);
      // Asking the parent can free bytes here, which comes back to this loop.
      request.withdrawFromParent = () => {};
      request.withdrawFromParent = this.#parent.request(this.#inParent(label), bytes, () => {
        this.#queue.delete(request);
        onGranted();
      });
    }
  }
}
