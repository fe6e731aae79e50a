// Waking from sleep costs about 0.2 ms, which is much for work of a few milliseconds. Such work
// tends to repeat, so polling starts again just before a wait is as old as the last one became.

/** All in milliseconds. The lead allows for the coarseness of timers. */
const firstPolling = 0.3;
const lead = 1.5;
const grace = 0.5;
const longestAnticipated = 50;

/** Decides when one stream's wait is worth polling. */
export class WaitTimer {
  readonly #anticipates: boolean;
  #began = 0;
  #lastDuration = 0;

  constructor(anticipates: boolean) {
    this.#anticipates = anticipates;
  }

  /** Milliseconds until the wait should be polled: 0 for now, and Infinity for never again. */
  nextPoll(now: number): number {
    this.#began ||= now;
    const age = now - this.#began;
    if (age < firstPolling) return 0;
    if (age > this.#lastDuration + grace || this.#lastDuration === 0) return Infinity;
    const delay = this.#lastDuration - lead - age;
    return delay < 1 ? 0 : delay;
  }

  /** A wait that ended before `nextPoll` was asked about it is not timed. */
  end(): void {
    if (this.#began === 0) return;
    const duration = performance.now() - this.#began;
    this.#lastDuration = this.#anticipates && duration < longestAnticipated ? duration : 0;
    this.#began = 0;
  }
}
