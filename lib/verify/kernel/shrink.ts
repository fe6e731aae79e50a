import type { LaunchCase } from './cases.js';
import type { Conditions, Integers } from './conditions.js';
import type { VerifyViolation } from './report.js';

export interface Failure {
  readonly launch: LaunchCase;
  readonly violations: readonly VerifyViolation[];
}

/** A fault costs a new process each time, so the search is bounded in time as well. */
const limits = { attempts: 100, milliseconds: 10_000 };

const magnitude = (integers: Integers): bigint =>
  [...integers.values()].reduce((sum, value) => sum + (value < 0n ? -value : value), 0n);

/** Simpler launches, the boldest first. */
function* simplerThan(launch: LaunchCase, conditions: Conditions): Generator<LaunchCase> {
  if (Object.keys(launch.layout).length > 0) yield { ...launch, layout: {} };
  for (const path of conditions.free) {
    const current = launch.integers.get(path) as bigint;
    const values = [0n, 1n, 2n];
    for (let step = current / 2n; step !== 0n; step /= 2n) values.push(current - step);
    for (const value of values) {
      const integers = conditions.repair(new Map(launch.integers).set(path, value), path);
      if (integers && magnitude(integers) < magnitude(launch.integers))
        yield { ...launch, integers };
    }
  }
}

/** The simplest launch found that breaks the same rule. */
export async function shrink(
  failure: Failure,
  conditions: Conditions,
  judge: (launch: LaunchCase) => Promise<readonly VerifyViolation[]>,
): Promise<Failure> {
  const rule = failure.violations[0]?.rule;
  // Each attempt would cost the whole time limit, and small cases were tried first.
  if (rule === 'timeout') return failure;
  const deadline = performance.now() + limits.milliseconds;
  const tried = new Set<string>();

  async function improve({ launch: current }: Failure): Promise<Failure | undefined> {
    for (const launch of simplerThan(current, conditions)) {
      if (tried.size === limits.attempts || performance.now() > deadline) break;
      const key = `${[...launch.integers]} ${JSON.stringify(launch.layout)}`;
      if (tried.has(key)) continue;
      tried.add(key);
      const violations = await judge(launch);
      if (violations[0]?.rule === rule) return { launch, violations };
    }
    return undefined;
  }

  let smallest = failure;
  for (let next = await improve(smallest); next; next = await improve(smallest)) smallest = next;
  return smallest;
}
