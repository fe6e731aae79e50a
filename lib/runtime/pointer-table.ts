import { invalidArgument } from '../arguments.js';
import { native } from '../binding/runtime.js';
import { allocateRegion, type PlacementOptions } from './allocate.js';
import { arrivalOf } from './arrival.js';
import { regionIn } from './buffer.js';
import { partOf, useOf } from './device-block.js';
import { copyThroughHost, type Producer } from './host-copy.js';
import type { Region } from './region.js';
import type { Session } from './session.js';

const doNothing = (): void => {};

/** The addon writes the addresses, so JavaScript handles none. */
export function createPointerTable(
  session: Session,
  buffers: unknown,
  options: PlacementOptions,
): Region {
  if (!Array.isArray(buffers)) throw invalidArgument('buffers', 'an array of buffers', buffers);
  const targets = Array.from(buffers, (buffer, index) => regionIn(`buffers[${index}]`, buffer));
  // Any getter runs now, and cannot dispose a target after its check.
  const { placement, budget, reservation } = options;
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
  const table = allocateRegion(session, 'u64', targets.length, { placement, budget, reservation });
  const store: Producer = (to, at, offset, bytes) => {
    for (const [index, target] of targets.slice(offset / 8, (offset + bytes) / 8).entries()) {
      native.storeAddress(to, at + 8 * index, target.block.handle, target.byteOffset);
    }
  };
  const { thread } = lane;
  for (const { block, position } of targets) {
    // For good, since the table can be copied.
    position.anchors++;
    // A promised block has no address yet.
    if (!arrivalOf(block)) continue;
    const firstByte = useOf({ block, byteOffset: 0, bytes: 1 }, 'read');
    thread.submit([firstByte], doNothing, doNothing);
  }
  copyThroughHost(store, table.on(lane), table.bytes, lane);
  // A byte of each target counts as read, so that none is freed before its address is taken.
  for (const target of targets) {
    const use = useOf(partOf(target, 0, 1), 'read');
    use.usage.record(use, thread, thread.submitted);
  }
  return table;
}
