import { setTimeout } from 'node:timers/promises';

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] as number;
}

export function microsecondsEach(repeats: number, work: () => void): number {
  const began = performance.now();
  for (let repeat = 0; repeat < repeats; repeat++) work();
  return (1000 * (performance.now() - began)) / repeats;
}

export async function microsecondsEachAwaited(repeats: number, work: () => Promise<unknown>) {
  const began = performance.now();
  for (let repeat = 0; repeat < repeats; repeat++) await work();
  return (1000 * (performance.now() - began)) / repeats;
}

const warmUpRounds = 2;
const rounds = 9;

type Contenders = Record<string, () => number | Promise<number>>;

/** The contenders take turns, so that a drift of the machine meets them all. Gives medians. */
export async function compete<C extends Contenders>(
  contenders: C,
): Promise<Record<keyof C, number>> {
  const results = Object.entries(contenders).map(([name, run]) => ({
    name,
    run,
    times: [] as number[],
  }));
  for (let round = -warmUpRounds; round < rounds; round++) {
    for (const { run, times } of results) {
      // Lets the previous contender's threads stop spinning.
      await setTimeout(20);
      const time = await run();
      if (round >= 0) times.push(time);
    }
  }
  const medians = results.map(({ name, times }) => [name, median(times)]);
  return Object.fromEntries(medians);
}
