import { type Backlog, type FoundFunction, type Handle, native } from './runtime.js';

const headerBytes = 32;
const streamSlot = 7;
const slotBytes = 16;

export const bufferSlots = { memory: 0, offset: 1 } as const;

/**
 * All of one launch, so that it crosses into C++ in one call: the geometry, the stream, a handle
 * and an offset for each buffer, and the packed arguments, where the addon puts the addresses.
 */
export class LaunchFrame {
  readonly kernel: Handle;
  readonly bytes: Uint8Array;
  readonly geometry: Uint32Array;
  readonly args: DataView;
  readonly #isInPlace: boolean;

  constructor({ handle, frame }: FoundFunction, buffers: number, argBytes: number) {
    const argsAt = headerBytes + buffers * slotBytes;
    const memory = frame ?? new ArrayBuffer(argsAt + argBytes);
    this.kernel = handle;
    this.bytes = new Uint8Array(memory);
    this.geometry = new Uint32Array(memory, 0, headerBytes / 4);
    this.args = new DataView(memory, argsAt);
    this.#isInPlace = frame !== undefined;
  }

  /** Where one buffer goes, at `bufferSlots`. */
  slotOf(buffer: number): Float64Array {
    return new Float64Array(this.bytes.buffer, headerBytes + buffer * slotBytes, 2);
  }

  launchOn(stream: Handle): Backlog {
    if (!this.#isInPlace) return native.launch(stream, this.kernel, this.bytes);
    this.geometry[streamSlot] = stream;
    return native.launchInPlace(this.kernel) ?? 0;
  }
}
