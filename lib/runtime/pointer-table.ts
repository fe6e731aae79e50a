import { invalidArgument } from '../arguments.js';
import { native } from '../binding/runtime.js';
import { allocateRegion, type PlacementOptions } from './allocate.js';
import { regionIn } from './buffer.js';
import { copy } from './buffer-work.js';
import { useOf } from './device-block.js';
import type { Region } from './region.js';
import type { Session } from './session.js';

/** The addon writes the addresses, so JavaScript handles none. */
export function createPointerTable(
  session: Session,
  buffers: unknown,
  options: PlacementOptions,
): Region {
  if (!Array.isArray(buffers)) throw invalidArgument('buffers', 'an array of buffers', buffers);
  const targets = buffers.map((buffer, index) => regionIn(`buffers[${index}]`, buffer));
  for (const [index, target] of targets.entries()) {
    target.check();
    if (target.device === session) continue;
    throw invalidArgument(
      `buffers[${index}]`,
      `a buffer of ${session.description}`,
      buffers[index],
    );
  }

  const { lane } = session;
  lane.admit();
  const table = allocateRegion(session, 'u64', targets.length, options);
  let addresses: Region | undefined;
  try {
    addresses = allocateRegion(session, 'u64', targets.length, { placement: 'pinned' });
    const { block, byteOffset } = addresses;
    // A byte of each target counts as read, so that none is freed before its address is taken.
    const reads = targets.map((target) => useOf({ ...target, bytes: 1 }, 'read'));
    lane.thread.submit([useOf(addresses, 'overwrite'), ...reads], lane.onFailed, () => {
      for (const [index, target] of targets.entries()) {
        native.storeAddress(
          block.handle,
          byteOffset + 8 * index,
          target.block.handle,
          target.byteOffset,
        );
      }
    });
    copy(lane, addresses, table);
    return table;
  } catch (error) {
    table.dispose();
    throw error;
  } finally {
    addresses?.dispose();
  }
}
