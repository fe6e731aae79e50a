import { KernelpactError } from '../errors.js';

/** For a flag that may be repeated. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Splits the values of a repeated `--flag name=value`. */
export function assignments(flag: string, texts: readonly string[] = []): Map<string, string> {
  const values = new Map<string, string>();
  for (const text of texts) {
    const [, name, value] = /^\s*([^=\s]+)\s*=(.+)$/s.exec(text) ?? [];
    if (name === undefined || value === undefined) {
      throw new KernelpactError('invalid-argument', `${flag} ${text}: expected name=value`);
    }
    if (values.has(name))
      throw new KernelpactError('invalid-argument', `${flag} ${name} is given twice`);
    values.set(name, value);
  }
  return values;
}
