import { type Backlog, type FoundFunction, type Handle, native } from './runtime.js';

const headerBytes = 32;
const streamSlot = 7;
const slotBytes = 16;

/**
 * All of one launch, so that it crosses into C++ in one call: the geometry, the stream, a handle
 * and an offset for each buffer, and the packed arguments, where the addon puts the addresses.
 */
export class LaunchFrame {
  readonly kernel: Handle;
  readonly bytes: Uint8Array;
  readonly geometry: Uint32Array;
  readonly args: DataView;
  readonly #slots: Float64Array;
  readonly #isInPlace: boolean;

  constructor({ handle, frame }: FoundFunction, buffers: number, argBytes: number) {
    const argsAt = headerBytes + buffers * slotBytes;
    const memory = frame ?? new ArrayBuffer(argsAt + argBytes);
    this.kernel = handle;
    this.bytes = new Uint8Array(memory);
    this.geometry = new Uint32Array(memory, 0, headerBytes / 4);
    this.#slots = new Float64Array(memory, headerBytes, buffers * 2);
    this.args = new DataView(memory, argsAt);
    this.#isInPlace = frame !== undefined;
  }

  setBuffer(index: number, memory: Handle, offset: number): void {
    this.#slots[2 * index] = memory;
    this.#slots[2 * index + 1] = offset;
  }

  launchOn(stream: Handle): Backlog {
    if (!this.#isInPlace) return native.launch(stream, this.kernel, this.bytes);
    this.geometry[streamSlot] = stream;
    return native.launchInPlace(this.kernel) ?? 0;
  }
}
