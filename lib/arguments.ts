// Checks on the arguments of public calls, which plain JavaScript can get wrong.
import { KernelpactError } from './errors.js';

/** An object that holds values by name, as opposed to null, a list or a typed array. */
export function isRecord(value: unknown): value is Record<string, unknown> {
  return (
    typeof value === 'object' &&
    value !== null &&
    !Array.isArray(value) &&
    !ArrayBuffer.isView(value)
  );
}

/** Names a wrong value for a message. */
export function describeValue(value: unknown): string {
  if (typeof value === 'string') return `the string ${JSON.stringify(value.slice(0, 40))}`;
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return String(value);
  if (ArrayBuffer.isView(value)) return `a ${value.constructor.name}`;
  return Array.isArray(value) ? 'an array' : 'an object';
}

export function invalidArgument(name: string, expected: string, actual: unknown): KernelpactError {
  const message = `${name}: expected ${expected}, got ${describeValue(actual)}`;
  return new KernelpactError('invalid-argument', message);
}

export function checkInteger(
  name: string,
  value: unknown,
  least: number,
  most = Number.MAX_SAFE_INTEGER,
): number {
  if (Number.isInteger(value) && (value as number) >= least && (value as number) <= most) {
    return (value as number) + 0;
  }
  const isOpen = most === Number.MAX_SAFE_INTEGER;
  const range = isOpen ? `of ${least} or more` : `from ${least} to ${most}`;
  throw invalidArgument(name, `a whole number ${range}`, value);
}

export function checkCount(name: string, value: unknown, most?: number): number {
  return checkInteger(name, value, 0, most);
}

export function checkChoice<T>(name: string, value: T, choices: readonly T[]): T {
  if (choices.includes(value)) return value;
  throw invalidArgument(name, `one of ${choices.join(', ')}`, value);
}

export function checkText(name: string, value: unknown): string {
  if (typeof value === 'string') return value;
  throw invalidArgument(name, 'a string', value);
}

export function checkCallback(name: string, value: unknown): void {
  if (value === undefined || typeof value === 'function') return;
  throw invalidArgument(name, 'a function', value);
}

/** Refuses an unknown key, since a misspelt option would otherwise pass unnoticed. */
export function checkOptions<T extends object>(options: T, names: readonly (keyof T)[]): T {
  if (typeof options !== 'object' || options === null) {
    throw invalidArgument('options', 'an object', options);
  }
  for (const key in options) {
    if (!names.includes(key)) throw invalidArgument('options', `one of ${names.join(', ')}`, key);
  }
  return options;
}

export function disposedError(what: string): KernelpactError {
  return new KernelpactError('disposed', `The ${what} has been disposed`);
}
