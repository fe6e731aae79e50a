// A shim tile's DMA buffer descriptor: eight words that describe one strided transfer.
import { NotProvable } from './executable.js';

export const descriptorWords = 8;
/** A mask, in the form that bitwise operators give. */
export const allBits = ~0;

const field = (word: number, lowestBit: number, bits: number): number =>
  (word >>> lowestBit) & ((1 << bits) - 1);

/** Which memory an address points into. Buffers count from 0 up, and segments from -1 down. */
export type Owner = number;

export class Descriptor {
  readonly #words = new Uint32Array(descriptorWords);
  /** The bits that this launch has written. The rest are left over from any earlier one. */
  readonly #known = new Int32Array(descriptorWords);
  /** A bit for each word that is known in full. */
  #completeWords = 0;
  /** Undefined while the address is a fixed number. */
  owner: Owner | undefined;
  offset = 0;

  write(index: number, value: number, mask: number): void {
    this.#words[index] = (this.#word(index) & ~mask) | (value & mask);
    this.#known[index] = (this.#known[index] as number) | mask;
    if (this.#known[index] === allBits) this.#completeWords |= 1 << index;
    if ((index === 1 && mask & ~3) || (index === 2 && mask & 0xffff)) this.owner = undefined;
  }

  pointAt(owner: Owner, offset: number): void {
    this.write(1, 0, allBits);
    this.write(2, 0, 0xffff);
    this.owner = owner;
    this.offset = offset;
  }

  get isComplete(): boolean {
    return this.#completeWords === (1 << descriptorWords) - 1;
  }

  get isValid(): boolean {
    return field(this.#word(7), 25, 1) === 1;
  }

  get isEmpty(): boolean {
    return this.#word(0) === 0;
  }

  get next(): number | undefined {
    return field(this.#word(7), 26, 1) ? field(this.#word(7), 27, 4) : undefined;
  }

  /** Runs it `runs` times, and returns the bytes of its owner that those runs span. */
  run(runs: number): [start: number, end: number] {
    const word = this.#word(6);
    const [current, wrap] = [field(word, 26, 6), field(word, 20, 6) + 1];
    if (current >= wrap) throw new NotProvable("a descriptor's iteration starts past its wrap");
    this.#words[6] = (((current + runs) % wrap) << 26) | field(word, 0, 26);

    const wrapsRound = current + runs > wrap;
    const [first, last] = wrapsRound ? [0, wrap - 1] : [current, current + runs - 1];
    const step = field(word, 0, 20) + 1;
    return [
      this.offset + 4 * first * step,
      this.offset + 4 * (last * step + this.#highestWord() + 1),
    ];
  }

  /** Steps are positive, so it is the last word, or the last of a whole row or a whole plane. */
  #highestWord(): number {
    const length = this.#word(0);
    const row = field(this.#word(3), 20, 10);
    const plane = row * field(this.#word(4), 20, 10);
    const endOfLastWhole = (size: number) =>
      size > 0 && length >= size ? this.#placeOf(length - (length % size) - 1) : 0;
    return Math.max(this.#placeOf(length - 1), endOfLastWhole(row), endOfLastWhole(plane));
  }

  #placeOf(index: number): number {
    const [wrap0, wrap1] = [field(this.#word(3), 20, 10), field(this.#word(4), 20, 10)];
    if (wrap0 === 0) return index * this.#step(0);
    const rows = Math.floor(index / wrap0);
    const inRow = (index % wrap0) * this.#step(0);
    if (wrap1 === 0) return inRow + rows * this.#step(1);
    return inRow + (rows % wrap1) * this.#step(1) + Math.floor(rows / wrap1) * this.#step(2);
  }

  #step(dimension: number): number {
    return field(this.#word(3 + dimension), 0, 20) + 1;
  }

  #word(index: number): number {
    return this.#words[index] as number;
  }
}
