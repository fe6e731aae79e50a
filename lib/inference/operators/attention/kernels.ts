// Attention's kernels, and the sizes that each is built in.
import { wideAccessBytes } from '../contracts.js';
import type { KernelSpec } from '../operator.js';
import { sharedTileBytes, type Target } from '../target.js';
import { attentionContract, mergeContract, partsInLane } from './contract.js';

const source = 'attention';

/** The template arguments of `attentionFlash`. A wave answers `down` times 16 queries. */
export type Tile = readonly [waves: number, down: number, keys: number];

export interface FlashOptions {
  readonly isPaged: boolean;
  readonly isBiased: boolean;
  readonly isSplit: boolean;
  /** It takes no mask and no grouped queries. */
  readonly isSimple: boolean;
}

export const queriesIn = ([waves, down]: Tile): number => waves * down * 16;

/** For many queries of one head of keys, for some, and for the few of a decoding step. */
export type Tiles = Readonly<Record<'many' | 'some' | 'few', Tile>>;

const allOf = (tile: Tile): Tiles => ({ many: tile, some: tile, few: tile });

/** The largest that leave no register to spill. */
export function tilesOn({ units }: Target, headSize: number, isBiased: boolean): Tiles {
  if (units === 'mma-sync') {
    if (headSize > 128) return { ...allOf([4, 1, 32]), few: [1, 1, 32] };
    return { many: [4, 2, 64], some: [4, 1, 64], few: [1, 1, 32] };
  }
  if (units === 'mfma') {
    if (headSize > 128) return allOf([3, 1, 32]);
    const keys = headSize > 64 ? 32 : 64;
    return { many: [4, 2, keys], some: [4, 1, keys], few: [1, 1, 32] };
  }
  if (headSize > 128) return allOf([4, 1, 16]);
  const keys = headSize > 64 || isBiased ? 32 : 64;
  return { many: [8, 1, keys], some: [4, 1, keys], few: [1, 1, 16] };
}

export function sharedBytesOf(target: Target, headSize: number, tile: Tile): number {
  const { units } = target;
  const [, , keys] = tile;
  const bytesOf = (rows: number, columns: number) => sharedTileBytes(target, rows, columns);
  const step = units === 'mfma' ? 32 : 16;
  const transposed = (headSize / 8) * (bytesOf(8, keys) + wideAccessBytes);
  const values = units === 'mma-sync' ? bytesOf(keys, headSize) : transposed;
  return bytesOf(queriesIn(tile) + keys, Math.ceil(headSize / step) * step) + values;
}

const simpleConditions = ['scoring.causal + scoring.window == 0', 'shape.heads == shape.kvHeads'];

export function flash(
  target: Target,
  headSize: number,
  tile: Tile,
  options: FlashOptions,
): KernelSpec {
  const { isSimple, ...buffers } = options;
  const flags = [buffers.isPaged, buffers.isBiased, buffers.isSplit, isSimple];
  const bits = flags.reduce((all, isSet, bit) => all | (Number(isSet) << bit), 0);
  return {
    source,
    entry: `attentionFlash<${headSize}, ${tile.join(', ')}, ${bits}>`,
    isLarge: true,
    contract: () =>
      attentionContract(target.type, {
        ...buffers,
        align: wideAccessBytes,
        requires: [`shape.headSize == ${headSize}`, ...(isSimple ? simpleConditions : [])],
        block: [tile[0] * target.waveSize],
        sharedBytes: sharedBytesOf(target, headSize, tile),
      }),
  };
}

export function merge({ type }: Target, splits: number): KernelSpec {
  const lanes = splits <= partsInLane ? 1 : 8;
  return { source, entry: `mergeAttention<${lanes}>`, contract: () => mergeContract(type, lanes) };
}

export const plain = ({ type, isHost }: Target): KernelSpec => ({
  source,
  entry: isHost ? 'attention' : 'attentionPlain',
  contract: () => attentionContract(type, { block: [isHost ? 1 : 256] }),
});
