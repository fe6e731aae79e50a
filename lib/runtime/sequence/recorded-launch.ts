import { invalidArgument, isRecord } from '../../arguments.js';
import type { Arg } from '../../contract/model.js';
import { KernelpactError } from '../../errors.js';
import { DeviceBuffer, regionIn, regionOf } from '../buffer.js';
import type { KernelParts } from '../kernel.js';
import type { PackedLaunch } from '../operations.js';
import type { Point } from '../order/timeline.js';
import type { Session } from '../session.js';

type Values = Record<string, unknown>;

/** A plain copy of `base` with `changes` on top. What is misshapen is left for the launch check. */
function merge(args: readonly Arg[], base: unknown, changes: unknown): unknown {
  if (!isRecord(changes)) return changes;
  const merged: Values = { ...(base as Values | undefined) };
  for (const key in changes) {
    if (!args.some(({ name }) => name === key)) merged[key] = undefined;
  }
  for (const arg of args) {
    if (!(arg.name in changes)) continue;
    const value = changes[arg.name];
    merged[arg.name] = arg.kind === 'struct' ? merge(arg.fields, merged[arg.name], value) : value;
  }
  return merged;
}

/** Swaps each buffer for one of our own, which outlives the caller's. */
function retainBuffers(
  args: readonly Arg[],
  values: Values | undefined,
  into: DeviceBuffer[],
): void {
  if (!values) return;
  for (const arg of args) {
    const region = regionOf(values[arg.name]);
    if (arg.kind === 'struct') {
      values[arg.name] &&= { ...(values[arg.name] as Values) };
      retainBuffers(arg.fields, values[arg.name] as Values | undefined, into);
    } else if (region) {
      const own = new DeviceBuffer(region.retain());
      values[arg.name] = own;
      into.push(own);
    }
  }
}

function argsOf({ launcher: { model } }: KernelParts): readonly Arg[] {
  return model.params.length > 0 ? [...model.args, ...model.params] : model.args;
}

/** Reads a launch's arguments, which may run the caller's getters, into plain values. */
export function copyValues(kernel: KernelParts, values: unknown): unknown {
  return merge(argsOf(kernel), undefined, values);
}

/** One launch of a sequence. It keeps its kernel and buffers alive. */
export class RecordedLaunch {
  readonly session: Session;
  /** Undefined while the grid is empty. */
  operation: PackedLaunch | undefined;
  readonly #kernel: KernelParts;
  readonly #args: readonly Arg[];
  #values: unknown;
  #buffers: DeviceBuffer[] = [];
  /** The buffers that the addon's program still holds, since an update has not reached it. */
  #superseded: DeviceBuffer[] | undefined;

  /** The values come from `copyValues`. */
  constructor(kernel: KernelParts, values: unknown) {
    this.session = kernel.launcher.session;
    this.#kernel = kernel;
    this.#args = argsOf(kernel);
    this.apply(values);
    kernel.life.hold();
  }

  /** Reads the changes, which may run the caller's getters, and gives values for `apply`. */
  withChanges(changes: unknown): unknown {
    if (!isRecord(changes)) throw invalidArgument('changes', 'an object of arguments', changes);
    const base = this.#values;
    const merged = merge(this.#args, base, changes);
    if (base === this.#values) return merged;
    throw new KernelpactError('busy', "A getter of an update's arguments updated the same step");
  }

  /** Checks the values as a launch would. If it throws, nothing has changed. */
  apply(values: unknown): void {
    this.#pack(values);
    const former = this.#buffers;
    this.#buffers = [];
    this.#values = values;
    retainBuffers(this.#args, values as Values, this.#buffers);
    if (this.#superseded) for (const buffer of former) buffer.dispose();
    else if (former.length > 0) this.#superseded = former;
  }

  /** Packs it again if a buffer has moved since `Position.moves` was this. Returns whether one has. */
  followMoves(since: number): boolean {
    const hasMoved = this.#buffers.some(
      (buffer) => regionIn('buffer', buffer).position.movedAt > since,
    );
    if (hasMoved) this.#pack(this.#values);
    return hasMoved;
  }

  /** The replay that takes the update to the addon holds the former memory until `replayEnd`. */
  releaseSuperseded(replayEnd?: readonly Point[]): void {
    for (const buffer of this.#superseded ?? []) {
      const { block } = regionIn('buffer', buffer);
      const isStillUsed = this.#buffers.some((current) => regionOf(current)?.block === block);
      if (replayEnd && !isStillUsed) block.usage.keepUntil(replayEnd);
      buffer.dispose();
    }
    this.#superseded = undefined;
  }

  dispose(): void {
    this.releaseSuperseded();
    for (const buffer of this.#buffers) buffer.dispose();
    this.#kernel.life.release();
  }

  #pack(values: unknown): void {
    const { launcher } = this.#kernel;
    this.session.check();
    this.operation = launcher.pack(values) ? launcher.snapshot() : undefined;
  }
}
