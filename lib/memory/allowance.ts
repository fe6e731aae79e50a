import type { Ledger } from './ledger.js';

interface Claim {
  readonly bytes: number;
  readonly onGranted: () => void;
}

/**
 * The bytes that a reservation has on its ledger, and how many of them real memory takes. Memory
 * that is disposed counts until it is free, so a claim may have to wait; claims go in order.
 */
export class Allowance {
  readonly #ledger: Ledger;
  readonly #label: string;
  /** On the ledger. It never grows. */
  #charged: number;
  /** What stays on the ledger even when unused. */
  #kept: number;
  #taken = 0;
  readonly #waiting = new Set<Claim>();
  #waitingBytes = 0;

  /** The bytes have been taken from the ledger. */
  constructor(ledger: Ledger, label: string, bytes: number) {
    this.#ledger = ledger;
    this.#label = label;
    this.#charged = bytes;
    this.#kept = bytes;
  }

  /** Taken or waited for. */
  get claimed(): number {
    return this.#taken + this.#waitingBytes;
  }

  tryTake(bytes: number): boolean {
    const fits = this.#waiting.size === 0 && this.#taken + bytes <= this.#charged;
    if (!fits && bytes > 0) return false;
    this.#taken += bytes;
    return true;
  }

  /** For memory that exists already. */
  count(bytes: number): void {
    this.#taken += bytes;
  }

  /** After `tryTake` has failed. Enough must be on its way back. */
  wait(bytes: number, onGranted: () => void): void {
    this.#waiting.add({ bytes, onGranted });
    this.#waitingBytes += bytes;
  }

  give(bytes: number): void {
    this.#taken -= bytes;
    for (const claim of this.#waiting) {
      if (this.#taken + claim.bytes > this.#charged) break;
      this.#waiting.delete(claim);
      this.#waitingBytes -= claim.bytes;
      this.#taken += claim.bytes;
      claim.onGranted();
    }
    this.#returnSurplus();
  }

  keepOnly(bytes: number): void {
    this.#kept = bytes;
    this.#returnSurplus();
  }

  #returnSurplus(): void {
    const surplus = this.#charged - Math.max(this.#kept, this.claimed);
    if (surplus <= 0) return;
    this.#charged -= surplus;
    this.#ledger.give(this.#label, surplus);
  }
}
