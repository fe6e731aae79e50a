// Follows register writes to the shim tiles, which are the array's only way to host memory.
import { Descriptor, descriptorWords, type Owner } from './descriptor.js';
import { addressLimit, hex, NotProvable } from './executable.js';

/** An address is a column, five bits of row, and an offset in the tile. */
const tileBytes = 1 << 20;
const columnBytes = 32 * tileBytes;
const descriptorsPerShim = 16;

const descriptorsAt = 0x1d000;
/** Four pairs of a control register and a task queue. The first two write host memory. */
const channelsAt = 0x1d200;
const readChannelsAt = 0x1d210;
const channelsEnd = 0x1d220;
/** A status register for each channel, in the same order. */
const statusAt = 0x1d220;
const channelsPerShim = 4;
const controlRouteAt = 0x3f000;

const outOfOrderBit = 1 << 3;
const routeEnabledBit = 1 << 31;
const taskBits = 0x00ff_000f;

export interface Extent {
  reads: boolean;
  writes: boolean;
  start: number;
  end: number;
}

const columnOf = (address: number): number => Math.floor(address / columnBytes);
const isShim = (address: number): boolean => address % columnBytes < tileBytes;

export class Shims {
  readonly extents = new Map<Owner, Extent>();
  /** One more than the highest column that anything has addressed. */
  columnsUsed = 1;
  /** A PDI runs when the driver chooses, so it must leave DMA alone. */
  isInPdi = false;
  readonly #columns: number;
  #descriptors: (Descriptor | undefined)[] = [];
  /** Both hold the addresses of status registers. */
  readonly #polledChannels = new Set<number>();
  readonly #startedChannels = new Set<number>();

  constructor(columns: number) {
    this.#columns = columns;
  }

  /** Notes the columns of `words` registers. False if none of them can be a shim's. */
  touches(address: number, words: number): boolean {
    const last = address + 4 * Math.max(words - 1, 0);
    if (address % 4 !== 0) throw new NotProvable(`register ${hex(address)} is not aligned`);
    if (columnOf(last) >= this.#columns) {
      throw new NotProvable(`it addresses column ${columnOf(last)} of ${this.#columns}`);
    }
    this.columnsUsed = Math.max(this.columnsUsed, columnOf(last) + 1);
    return isShim(address) || columnOf(address) !== columnOf(last);
  }

  write(address: number, value: number, mask: number): void {
    if (this.touches(address, 1)) this.writeTouched(address, value, mask);
  }

  /** For the words of a block that `touches` has seen as a whole. */
  writeTouched(address: number, value: number, mask: number): void {
    // Other rows' offsets come out too high to match anything.
    const offset = address % columnBytes;
    if (offset === controlRouteAt && value & mask & routeEnabledBit) {
      throw new NotProvable('it lets control packets, which are data, rewrite a shim tile');
    }
    if (offset < descriptorsAt || offset >= channelsEnd) return;
    if (offset >= channelsAt && offset % 8 === 0) {
      if (!(value & mask & outOfOrderBit)) return;
      throw new NotProvable('it turns on out-of-order DMA, where data picks the descriptor');
    }
    if (this.isInPdi) throw new NotProvable(`its PDI programs shim DMA at ${hex(address)}`);

    if (offset < channelsAt) {
      this.#descriptorAt(address).write((offset / 4) % descriptorWords, value, mask);
    } else if ((mask & taskBits) !== taskBits) {
      throw new NotProvable('a masked write starts a task that it describes only in part');
    } else {
      this.#startedChannels.add(address - offset + statusAt + (offset - 4 - channelsAt) / 2);
      this.#runTask(columnOf(address), value, offset >= readChannelsAt);
    }
  }

  /** Sets the address in the descriptor whose word 1 is at `address`. */
  patch(address: number, owner: Owner, offset: number): void {
    const register = address % tileBytes;
    const isDescriptor = register >= descriptorsAt && register < channelsAt;
    if (!this.touches(address, 1) || !isDescriptor || register % (4 * descriptorWords) !== 4) {
      throw new NotProvable(`an address goes to ${hex(address)}, which is no shim descriptor's`);
    }
    if (offset < 0 || offset % 4 !== 0) {
      throw new NotProvable(`an address lies ${offset} bytes into its buffer`);
    }
    this.#descriptorAt(address).pointAt(owner, offset);
  }

  poll(address: number): void {
    const channel = ((address % tileBytes) - statusAt) / 4;
    if (this.touches(address, 1) && channel >= 0 && channel < channelsPerShim) {
      this.#polledChannels.add(address);
    }
  }

  /** A wait for a channel that the stream never starts gives away that something else does. */
  checkPolledChannels(): void {
    for (const address of this.#polledChannels) {
      if (this.#startedChannels.has(address)) continue;
      throw new NotProvable(
        `it waits for DMA in column ${columnOf(address)} that it never starts, as with control packets`,
      );
    }
  }

  /** Loading a PDI may reset the tiles. */
  forgetDescriptors(): void {
    this.#descriptors = [];
  }

  #descriptorAt(address: number): Descriptor {
    const index = Math.floor(((address % tileBytes) - descriptorsAt) / (4 * descriptorWords));
    const key = columnOf(address) * descriptorsPerShim + index;
    this.#descriptors[key] ??= new Descriptor();
    return this.#descriptors[key];
  }

  #runTask(column: number, task: number, reads: boolean): void {
    const runs = ((task >>> 16) & 0xff) + 1;
    let index: number | undefined = task & 0xf;
    const refuse = (why: string) =>
      new NotProvable(`a task uses descriptor ${index} of column ${column}, which ${why}`);

    for (let visited = 0; index !== undefined; visited++) {
      if (visited === descriptorsPerShim) throw refuse('is part of a cycle');
      const descriptor: Descriptor | undefined =
        this.#descriptors[column * descriptorsPerShim + index];
      if (!descriptor?.isComplete) throw refuse('the stream has not written in full');
      if (!descriptor.isValid) throw refuse('is not marked valid');
      if (!descriptor.isEmpty) {
        if (descriptor.owner === undefined) throw refuse('holds a fixed address');
        const [start, end] = descriptor.run(runs);
        if (end > addressLimit) throw refuse('reaches past the address space');
        this.#note(descriptor.owner, { reads, writes: !reads, start, end });
      }
      index = descriptor.next;
    }
  }

  #note(owner: Owner, touched: Extent): void {
    const extent = this.extents.get(owner);
    if (!extent) {
      this.extents.set(owner, touched);
      return;
    }
    extent.reads ||= touched.reads;
    extent.writes ||= touched.writes;
    extent.start = Math.min(extent.start, touched.start);
    extent.end = Math.max(extent.end, touched.end);
  }
}
