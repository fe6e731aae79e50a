// A `shared` buffer is ordinary pages, so an NPU and another device can both be given them. Each
// borrows the block at its first launch with it. Ordering needs nothing more: the block has one Usage.
import { emitWarning } from 'node:process';
import { type Handle, native } from '../binding/runtime.js';
import { KernelpactError } from '../errors.js';
import type { DeviceBlock } from './device-block.js';
import type { Region } from './region.js';
import type { Session } from './session.js';

const copiesLabel = 'copies of shared buffers';

const loans = new WeakMap<DeviceBlock, Map<Session, Loan>>();
const warned = new WeakSet<Session>();

export function canBorrow({ info }: Session, { block, device }: Region): boolean {
  return block.placement === 'shared' && (info.kind === 'npu' || device.info.kind === 'npu');
}

/** The handle by which a device's kernels reach a shared buffer. */
export function sharedHandle(session: Session, { block, device: owner }: Region): Handle {
  // An NPU borrows even its own, since its driver may not be able to use them in place.
  if (owner === session && session.info.kind !== 'npu') return block.handle;
  owner.check();
  return (loans.get(block)?.get(session) ?? new Loan(session, owner, block)).handle;
}

export const isLent = (block: DeviceBlock): boolean => (loans.get(block)?.size ?? 0) > 0;

export async function endLoans(block: DeviceBlock): Promise<void> {
  await Promise.all([...(loans.get(block)?.values() ?? [])].map((loan) => loan.dispose()));
}

/** Ends with the block or with either device. The addon keeps what queued work needs. */
class Loan {
  readonly handle: Handle;
  #copyBytes = 0;

  constructor(
    private readonly borrower: Session,
    private readonly owner: Session,
    private readonly block: DeviceBlock,
  ) {
    this.handle = borrower.own(this.#borrow());
    loans.set(block, (loans.get(block) ?? new Map<Session, Loan>()).set(borrower, this));
    borrower.dependents.add(this);
    owner.dependents.add(this);
    borrower.holdsWorkUntilDone = true;
  }

  async dispose(): Promise<void> {
    const { borrower } = this;
    loans.get(this.block)?.delete(borrower);
    borrower.dependents.delete(this);
    this.owner.dependents.delete(this);
    await borrower.release(this.handle);
    if (this.#copyBytes > 0 && !borrower.isClosing) {
      borrower.account.ledger.give(copiesLabel, this.#copyBytes);
    }
  }

  #borrow(): Handle {
    const { borrower, block } = this;
    try {
      return native.borrow(borrower.handle, block.handle, false);
    } catch (error) {
      if (borrower.info.kind !== 'npu' || !(error instanceof KernelpactError)) throw error;
      return this.#borrowAsCopy(error);
    }
  }

  #borrowAsCopy(obstacle: KernelpactError): Handle {
    const { borrower, block } = this;
    const { account } = borrower;
    if (!account.tryTake(copiesLabel, block.bytes)) {
      throw account.refusal('a copy of a shared buffer', block.bytes);
    }
    let handle: Handle;
    try {
      handle = native.borrow(borrower.handle, block.handle, true);
    } catch (error) {
      account.ledger.give(copiesLabel, block.bytes);
      throw error;
    }
    this.#copyBytes = block.bytes;
    if (!warned.has(borrower)) {
      warned.add(borrower);
      const message = `${borrower.description} copies shared buffers at each launch. ${obstacle.message}`;
      emitWarning(message, { type: 'KernelpactWarning', code: 'KERNELPACT_NPU_COPY' });
    }
    return handle;
  }
}
