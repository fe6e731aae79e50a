// The one form that every NPU file format is read into. The proof is made on it and the backend
// is given it, so the two cannot disagree about what runs.
import type { Bytes } from '../bytes.js';
import type { NpuBinding } from './model.js';

/** The command packets that start a program. */
export const packetOpcodes = {
  rawStream: 0,
  controlElf: 20,
  preemptible: 21,
  selfConfiguring: 22,
} as const;

/** The array sees host memory this much higher. */
export const hostAperture = 0x8000_0000;

export const addressLimit = 2 ** 48;

export const maxColumns = 8;

/** Bytes that are placed in the driver's heap, or in host memory for DMA. */
export interface Segment {
  readonly domain: 'heap' | 'dma';
  readonly data: Uint8Array;
}

/** An eight-byte field of a segment that receives an address. */
export interface Relocation {
  readonly segment: number;
  readonly offset: number;
  /** `dma` is words 1 and 2 of a buffer descriptor; `pdi` is a plain heap address. */
  readonly field: 'dma' | 'pdi';
  readonly from: 'buffer' | 'segment';
  readonly index: number;
  readonly addend: number;
  /** Bounds on the result, where the file states some. */
  readonly least?: number;
  readonly greatest?: number;
}

export interface Executable {
  readonly name?: string;
  readonly opcode: (typeof packetOpcodes)[keyof typeof packetOpcodes];
  /** Undefined where the files do not say; the addresses that the program uses then decide. */
  readonly columns?: number;
  readonly operationsPerCycle: number;
  /** How many buffers can be passed. */
  readonly slots: number;
  readonly segments: readonly Segment[];
  readonly stream: { readonly segment: number; readonly offset: number; readonly bytes: number };
  readonly relocations: readonly Relocation[];
  /** The segments of the streams that the firmware runs to let another context have the array. */
  readonly preemption?: { readonly save: number; readonly restore: number };
  /** The segment that holds the PDI of the context's compute unit. */
  readonly unit?: { readonly segment: number; readonly function: number };
  /** Every PDI that may have configured the array when the stream runs. */
  readonly pdis: readonly Uint8Array[];
  /** What the reader already knows to stand in the way of a proof. */
  readonly obstacle?: string;
  /** Why it cannot be launched, even on trust. */
  readonly unloadable?: string;
  readonly profile?: { readonly name: string; readonly targets: readonly string[] };
  readonly bindings?: readonly NpuBinding[];
}

/** A stream as segment 0, and what goes with it. */
export type Code = Pick<
  Executable,
  'segments' | 'stream' | 'relocations' | 'preemption' | 'pdis' | 'obstacle' | 'unloadable'
>;

export function plainCode(stream: Bytes): Code {
  return {
    segments: [{ domain: 'heap', data: stream.data }],
    stream: { segment: 0, offset: 0, bytes: stream.size },
    relocations: [],
    pdis: [],
  };
}

/** The buffers whose addresses the host writes into the program, which is known without a proof. */
export function relocatedBuffers({ relocations }: Executable): Set<number> {
  return new Set(relocations.filter(({ from }) => from === 'buffer').map(({ index }) => index));
}

export function streamOf({ segments, stream }: Executable): Uint8Array {
  const { data } = segments[stream.segment] as Segment;
  return data.subarray(stream.offset, stream.offset + stream.bytes);
}

/** Ends an analysis that has met something it cannot follow. The file itself may be sound. */
export class NotProvable extends Error {}

export const hex = (value: number): string => `0x${value.toString(16)}`;
