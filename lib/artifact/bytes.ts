import { KernelpactError } from '../errors.js';
import { checkLimit, limits } from './limits.js';
import { printable } from './messages.js';

export function malformed(message: string, remedy?: string): KernelpactError {
  return new KernelpactError('invalid-artifact', printable(message), { remedy });
}

/** Throws unless `length` bytes at `offset` lie inside something of `size` bytes. */
export function checkRange(what: string, offset: number, length: number, size: number): void {
  if (offset >= 0 && length >= 0 && offset + length <= size) return;
  throw malformed(
    `Truncated or corrupt: ${what} needs bytes ${offset} to ${offset + length} of ${size}.`,
    'Download or build the file again.',
  );
}

/** Little-endian reads that throw a named error where they would leave the data. */
export class Bytes {
  readonly data: Buffer;
  /** Buffer's own readers are JavaScript, and slow in a process that reads one file and ends. */
  readonly #view: DataView;

  /** Shares `data`. `what` names it in errors, such as "the section table". */
  constructor(
    data: Uint8Array,
    readonly what: string,
  ) {
    this.data = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
    this.#view = new DataView(data.buffer, data.byteOffset, data.byteLength);
  }

  get size(): number {
    return this.data.length;
  }

  u8(offset: number): number {
    return this.#view.getUint8(this.#field(offset, 1));
  }

  u16(offset: number): number {
    return this.#view.getUint16(this.#field(offset, 2), true);
  }

  u32(offset: number): number {
    return this.#view.getUint32(this.#field(offset, 4), true);
  }

  /** Inexact past 2^53, which is far beyond any size or offset that passes a range check. */
  u64(offset: number): number {
    return this.u32(offset) + this.u32(offset + 4) * 2 ** 32;
  }

  i64(offset: number): number {
    return Number(this.#view.getBigInt64(this.#field(offset, 8), true));
  }

  slice(offset: number, length: number, what: string): Bytes {
    checkRange(what, offset, length, this.size);
    return new Bytes(this.data.subarray(offset, offset + length), what);
  }

  /** Each character of `magic` stands for one byte. */
  startsWith(magic: string): boolean {
    return this.data.toString('latin1', 0, magic.length) === magic;
  }

  /** The text from `offset` to the next NUL. */
  cString(offset: number): string {
    const end = this.data.indexOf(0, this.#field(offset, 1));
    if (end < 0) throw malformed(`A name runs past the end of ${this.what}.`);
    checkLimit('The length of a name', end - offset, limits.nameBytes);
    return this.data.toString('utf8', offset, end);
  }

  #field(offset: number, length: number): number {
    if (!(offset >= 0 && offset + length <= this.data.length)) {
      checkRange(`a field of ${this.what}`, offset, length, this.data.length);
    }
    return offset;
  }
}
