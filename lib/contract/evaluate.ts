// Exact evaluation of expressions. This is the definition that the generated checker must match.
import type { Operator, Term } from './model.js';

/** Why an expression has no value. `unknown`: a scalar that it reads has none. */
export type NoValue = 'unknown' | 'a division by zero' | 'a value beyond 64 bits';

export function fitsIn64Bits(value: bigint): boolean {
  return value >= -(2n ** 63n) && value < 2n ** 64n;
}

function divideRoundingUp(a: bigint, b: bigint): bigint {
  const roundsUp = a % b !== 0n && a < 0n === b < 0n;
  return a / b + (roundsUp ? 1n : 0n);
}

const operations: Record<Operator, (a: bigint, b: bigint) => bigint | boolean> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => a / b,
  '%': (a, b) => a % b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
  '==': (a, b) => a === b,
  '!=': (a, b) => a !== b,
  '&&': (a, b) => a !== 0n && b !== 0n,
  '||': (a, b) => a !== 0n || b !== 0n,
  cdiv: divideRoundingUp,
  // biome-ignore-start lint/complexity/useMathMinMax: Math takes no bigints
  min: (a, b) => (a < b ? a : b),
  max: (a, b) => (a > b ? a : b),
  // biome-ignore-end lint/complexity/useMathMinMax: as above
};

export function evaluate(term: Term, scalars: ReadonlyMap<string, bigint>): bigint | NoValue {
  if (term.kind === 'number') return term.value;
  if (term.kind === 'scalar') return scalars.get(term.path) ?? 'unknown';

  const { operator } = term;
  const left = evaluate(term.left, scalars);
  if (typeof left !== 'bigint') return left;
  if (operator === '&&' && left === 0n) return 0n;
  if (operator === '||' && left !== 0n) return 1n;

  const right = evaluate(term.right, scalars);
  if (typeof right !== 'bigint') return right;
  const divides = operator === '/' || operator === '%' || operator === 'cdiv';
  if (divides && right === 0n) return 'a division by zero';

  const value = BigInt(operations[operator](left, right));
  return fitsIn64Bits(value) ? value : 'a value beyond 64 bits';
}
