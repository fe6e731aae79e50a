import { type Backlog, type FoundFunction, type Handle, native } from './runtime.js';

const headerBytes = 32;
const slotBytes = 16;

export const bufferSlots = { memory: 0, offset: 1 } as const;

/** All kernels of a thread share it. */
let sharedTarget: Int32Array | undefined;

function launchTarget(): Int32Array {
  sharedTarget ??= new Int32Array(native.launchTarget() as ArrayBuffer);
  return sharedTarget;
}

/**
 * All of one launch, so that it crosses into C++ in one call: the geometry, a handle and an offset
 * for each buffer, and the packed arguments, where the addon puts the addresses.
 */
export class LaunchFrame {
  readonly kernel: Handle;
  readonly bytes: Uint8Array;
  readonly geometry: Uint32Array;
  readonly args: DataView;
  /** There if the frame is in the addon's memory. */
  readonly #target: Int32Array | undefined;

  constructor({ handle, frame }: FoundFunction, buffers: number, argBytes: number) {
    const argsAt = headerBytes + buffers * slotBytes;
    const memory = frame ?? new ArrayBuffer(argsAt + argBytes);
    this.kernel = handle;
    this.bytes = new Uint8Array(memory);
    this.geometry = new Uint32Array(memory, 0, headerBytes / 4);
    this.args = new DataView(memory, argsAt);
    this.#target = frame && launchTarget();
  }

  /** Where one buffer goes, at `bufferSlots`. */
  slotOf(buffer: number): Float64Array {
    return new Float64Array(this.bytes.buffer, headerBytes + buffer * slotBytes, 2);
  }

  launchOn(stream: Handle): Backlog {
    const target = this.#target;
    if (target === undefined) return native.launch(stream, this.kernel, this.bytes);
    target[0] = this.kernel;
    target[1] = stream;
    return native.launchInPlace() ?? 0;
  }
}
