import { type Handle, native } from '../binding/runtime.js';
import type { BlockSource, Placement } from '../memory/blocks.js';
import type { DeviceBlock } from './device-block.js';
import { fillOperations, submitOperation } from './operations.js';
import { allReached } from './order/timeline.js';
import { Usage } from './order/usage.js';
import type { Session } from './session.js';

/** Plain allocations from the driver, for the memory layer. */
export class Allocator implements BlockSource {
  readonly #session: Session;

  constructor(session: Session) {
    this.#session = session;
  }

  // An empty buffer still gets an address, since kernels tell an absent buffer by null.
  allocate(bytes: number, placement: Placement): DeviceBlock {
    const handle = native.allocate(this.#session.handle, Math.max(bytes, 1), placement);
    return this.#block(handle, bytes, placement);
  }

  async commit(bytes: number, placement: Placement): Promise<DeviceBlock> {
    const session = this.#session;
    const handle = await native.allocateInBackground(session.handle, Math.max(bytes, 1), placement);
    const block = this.#block(handle, bytes, placement);
    session.check();
    if (session.info.kind === 'host') {
      // The system only promises pages until they are touched.
      for (const fill of fillOperations({ block, byteOffset: 0, bytes }, 'u8', 0)) {
        submitOperation(session.lane, fill);
      }
      await allReached(block.usage.unfinished());
    }
    return block;
  }

  freeNow(block: DeviceBlock): boolean {
    if (this.#session.isClosing) return true;
    for (const [timeline] of block.usage.unfinished()) timeline.refresh();
    if (block.usage.unfinished().length > 0 || !native.releaseIfIdle(block.handle)) return false;
    this.#session.handles.delete(block.handle);
    return true;
  }

  async free(block: DeviceBlock): Promise<void> {
    await allReached(block.usage.unfinished());
    await this.#session.release(block.handle);
  }

  #block(handle: Handle, bytes: number, placement: Placement): DeviceBlock {
    const session = this.#session;
    const usage = new Usage(session);
    return {
      handle: session.own(handle, usage),
      bytes,
      placement,
      isHostVisible: placement !== 'device' || session.info.kind === 'host',
      misalignment: 0,
      usage,
      base: 0,
    };
  }
}
