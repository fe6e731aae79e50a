import { KernelpactError } from '../errors.js';

/** Names come from the file, and must not be able to steer a terminal or split a log line. */
export function printable(text: string): string {
  const spell = (control: string) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return text.replaceAll(/\p{Cc}/gu, spell);
}

/** Puts `place` in front of the message of whatever goes wrong in `work`. */
export async function within<T>(place: string | undefined, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (place === undefined || !(error instanceof KernelpactError)) throw error;
    const { code, message, remedy, cause } = error;
    const reason = remedy ? message.slice(0, -remedy.length - 1) : message;
    throw new KernelpactError(code, `${printable(place)}: ${reason}`, { remedy, cause });
  }
}

/** The distinct items, cut short where there are too many to read. */
export function listOf(items: readonly string[], most = 12): string {
  const distinct = [...new Set(items)];
  const rest = distinct.length > most ? ` and ${distinct.length - most} more` : '';
  return printable(distinct.slice(0, most).join(', ')) + rest;
}
