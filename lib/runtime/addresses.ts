import { native } from '../binding/runtime.js';
import type { Position } from '../memory/position.js';
import { arrivalOf } from './arrival.js';
import { type DeviceBlock, type Span, useOf } from './device-block.js';
import { copyThroughHost, type Producer } from './host-copy.js';
import type { Region } from './region.js';
import type { Session } from './session.js';

export const addressBytes = 8;

/** Where a buffer or a view begins, wherever it moves. It does not keep the memory alive. */
export class Place {
  readonly block: DeviceBlock;
  readonly position: Position;
  readonly #start: number;

  constructor({ block, position, byteOffset }: Region) {
    this.block = block;
    this.position = position;
    this.#start = byteOffset - position.offset;
  }

  /** As it lies now. */
  span(bytes: number, offset = 0): Span {
    return { block: this.block, byteOffset: this.position.offset + this.#start + offset, bytes };
  }
}

/**
 * Queues a write of the addresses that live buffers have now, on the default stream. The addon
 * writes them, so JavaScript handles none.
 */
export function storeAddresses(session: Session, table: Span, places: readonly Place[]): void {
  const { lane, staging } = session;
  const targets = places.map((place) => place.span(1));
  const store: Producer = (to, at, offset, bytes) => {
    const piece = targets.slice(offset / addressBytes, (offset + bytes) / addressBytes);
    for (const [index, { block, byteOffset }] of piece.entries()) {
      native.storeAddress(to, at + addressBytes * index, block.handle, byteOffset);
    }
  };
  const { thread } = lane;
  for (const { block } of targets) {
    // A promised block has no address yet.
    if (arrivalOf(block)) thread.waitFor([useOf({ block, byteOffset: 0, bytes: 1 }, 'read')]);
  }
  copyThroughHost(store, { span: table, lane, staging }, table.bytes, lane);
  // A byte of each target counts as read, so that none is freed before its address is taken.
  for (const target of targets) {
    const use = useOf(target, 'read');
    use.usage.record(use, thread, thread.submitted);
  }
}
