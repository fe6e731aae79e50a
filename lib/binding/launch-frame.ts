import type { Handle } from './runtime.js';

const geometryBytes = 32;
const slotBytes = 16;

/**
 * All of one launch, so that it crosses into C++ in one call: the geometry, a handle and an offset
 * for each buffer, and the packed arguments, where the addon puts the buffers' addresses.
 */
export class LaunchFrame {
  readonly bytes: Uint8Array;
  readonly geometry: Uint32Array;
  readonly args: DataView;
  readonly #slots: Float64Array;

  constructor(buffers: number, argBytes: number) {
    const argsAt = geometryBytes + buffers * slotBytes;
    const memory = new ArrayBuffer(argsAt + argBytes);
    this.bytes = new Uint8Array(memory);
    this.geometry = new Uint32Array(memory, 0, geometryBytes / 4);
    this.#slots = new Float64Array(memory, geometryBytes, buffers * 2);
    this.args = new DataView(memory, argsAt);
  }

  setBuffer(index: number, memory: Handle, offset: number): void {
    this.#slots[2 * index] = memory;
    this.#slots[2 * index + 1] = offset;
  }
}
