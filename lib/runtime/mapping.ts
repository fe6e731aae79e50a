import { checkChoice, disposedError } from '../arguments.js';
import { native } from '../binding/runtime.js';
import { arrayClasses, type ElementArrays, type ElementType } from '../contract/element-types.js';
import { KernelpactError } from '../errors.js';
import { checkWait, type WaitOptions } from '../waiting.js';
import { checkArrayLength, newArray } from './arrays.js';
import { useOf } from './device-block.js';
import { Prerequisites } from './order/timeline.js';
import { unusable } from './order/usage.js';
import type { Region } from './region.js';

export type MapAccess = 'read' | 'write' | 'readwrite';

/** A buffer's own bytes as a typed array. Conflicting device work is refused while it lasts. */
export interface Mapping<T extends ElementType = ElementType> extends Disposable {
  /** Detached on release. Writing to it under `read` access is a race with the device. */
  readonly array: ElementArrays[T];
  dispose(): void;
}

/** Returns the bytes, and what writes them back if the engine forced them to be a copy. */
function expose({ block, byteOffset, bytes }: Region): [ArrayBuffer, (() => void)?] {
  const direct = bytes > 0 ? native.mapMemory(block.handle, byteOffset, bytes) : undefined;
  if (direct) return [direct];
  const copy = newArray('u8', bytes);
  native.copyOnHost(copy, 0, block.handle, byteOffset, bytes);
  return [
    copy.buffer as ArrayBuffer,
    () => native.copyOnHost(block.handle, byteOffset, copy, 0, copy.length),
  ];
}

export async function mapRegion(
  source: Region,
  access: MapAccess,
  options: WaitOptions,
): Promise<Mapping> {
  checkChoice('access', access, ['read', 'write', 'readwrite']);
  checkWait('a mapping', options);
  source.checkUnsealed();
  checkArrayLength(source.bytes, 'u8');
  if (source.block.placement === 'device') {
    throw new KernelpactError('unsupported', 'Device memory cannot be mapped', {
      remedy: "Allocate the buffer with placement 'pinned' or 'shared'.",
    });
  }
  const use = useOf(
    source,
    ({ read: 'read', write: 'overwrite', readwrite: 'update' } as const)[access],
  );
  const { usage } = use;
  usage.check(use);

  // The range is claimed before the wait, so that later work cannot slip in ahead.
  const region = source.retain();
  const session = region.device;
  let memory: ArrayBuffer | undefined;
  let writeBack: (() => void) | undefined;
  const claim = {
    dispose(): void {
      if (!session.dependents.delete(claim)) return;
      if (use.writes) writeBack?.();
      if (memory) native.detach(memory);
      usage.mappings?.delete(use);
      if (usage.mappings?.size === 0) usage.mappings = undefined;
      region.position.anchors--;
      region.dispose();
    },
  };
  region.position.anchors++;
  session.dependents.add(claim);
  usage.mappings ??= new Set();
  usage.mappings.add(use);

  try {
    const earlier = new Prerequisites();
    usage.tracker.conflicts(use.start, use.end, use.writes, earlier);
    await session.lane.settle('a mapping', earlier.points, {}, options);
    if (region.disposed) throw disposedError('device');
    const cause = use.reads && usage.damage?.within(use);
    if (cause) throw unusable(cause);
    usage.repair(use);
    [memory, writeBack] = expose(region);
  } catch (error) {
    claim.dispose();
    throw error;
  }
  const array = new arrayClasses[region.type](memory);
  return { array, dispose: claim.dispose, [Symbol.dispose]: claim.dispose };
}
