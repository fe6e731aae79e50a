// The product's kernels, and the sizes that each is built in.
import { groupSize, isQuantised, type TensorFormat } from '../../weights/formats.js';
import { buffersOf, counts, floats, optional, wideAccessBytes } from '../contracts.js';
import type { KernelSpec } from '../operator.js';
import { sharedTileBytes, type Target } from '../target.js';
import { cppFormat, declareWeights } from '../weight-argument.js';
import { matmulContract } from './contract.js';

const source = 'matmul';

/** The kernels on matrix units count the elements of a tile's rows in 32 bits. */
export const maxDepth = 2 ** 23;

/** The template arguments of `matmulTiled`. */
export type Tile = readonly [
  rows: number,
  columns: number,
  depth: number,
  wavesDown: number,
  wavesAcross: number,
  stages: number,
];

/** The template arguments of `matmulStreaming`. */
export type Stream = readonly [rows: number, columns: number, waves: number, loads: number];

const directTiles: Tile[] = [
  [128, 256, 64, 2, 4, 3],
  [128, 128, 64, 2, 2, 3],
  [64, 64, 128, 2, 2, 3],
  [32, 64, 128, 2, 2, 4],
  [16, 32, 128, 1, 2, 4],
];

/**
 * A tile that waits in registers leaves room for fewer sums, and allows two stages at most. A depth
 * of 64 is a whole cache line.
 */
const stagedTiles = (waveSize: number): Tile[] => [
  [128, 128, 64, 2, 128 / waveSize, 1],
  [128, 64, 64, 128 / waveSize, 2, 2],
  [64, 64, 64, 2, 2, 2],
  [16, 64, 128, 1, 4, 1],
];

const denseStreams: Stream[] = [
  [16, 16, 8, 4],
  [32, 32, 8, 2],
];

const quantisedStreams: Stream[] = [
  [16, 32, 8, 1],
  [16, 16, 8, 2],
  [32, 64, 4, 1],
];

export const sharedBytesOf = (target: Target, [rows, columns, depth, , , stages]: Tile): number =>
  stages * sharedTileBytes(target, rows + columns, depth);

/** The largest first. */
export function tilesOn(target: Target): Tile[] {
  const tiles = target.copiesDirectly ? directTiles : stagedTiles(target.waveSize);
  return tiles.filter((tile) => sharedBytesOf(target, tile) <= target.sharedBytes);
}

/** For `matmulSplit`: the smallest that holds all m rows, or else the largest, if any fits. */
export function splitTilesOn(target: Target, m: number): Tile[] {
  const tiles = tilesOn(target).filter(([, columns]) => columns >= 64 && columns <= 128);
  const tile = tiles.findLast(([rows]) => rows >= m) ?? tiles[0];
  return tile ? [tile] : [];
}

/** The template arguments of `matmulOneRow`. */
export type RowLayout = readonly [
  columns: number,
  loads: number,
  split: number,
  waves: number,
  blocks: number,
];

const denseRows: RowLayout[] = [
  [4, 4, 2, 4, 4],
  [4, 4, 4, 8, 2],
];
const quantisedRows: RowLayout[] = [
  [2, 2, 1, 4, 7],
  [2, 1, 2, 8, 4],
  [4, 2, 1, 4, 4],
];

export const rowLayoutsOf = (format: TensorFormat): RowLayout[] =>
  isQuantised(format) ? quantisedRows : denseRows;

/** The fewest rows first. */
export const streamsOf = (format: TensorFormat): Stream[] =>
  isQuantised(format) ? quantisedStreams : denseStreams;

export function tiled(target: Target, format: TensorFormat, tile: Tile): KernelSpec {
  const { type, waveSize } = target;
  const [rows, columns, , wavesDown, wavesAcross] = tile;
  return {
    source,
    entry: `matmulTiled<${cppFormat(format)}, ${tile.join(', ')}>`,
    isLarge: true,
    contract: () =>
      matmulContract(type, format, {
        aligns: 'all',
        requires: ['n % 8 == 0', 'k % 8 == 0', `k <= ${maxDepth}`],
        block: [wavesDown * wavesAcross * waveSize],
        grid: [`cdiv(m, ${rows}) * cdiv(n, ${columns})`],
        sharedBytes: sharedBytesOf(target, tile),
      }),
  };
}

export function streaming(target: Target, format: TensorFormat, stream: Stream): KernelSpec {
  const [rows, columns, waves] = stream;
  return {
    source,
    entry: `matmulStreaming<${cppFormat(format)}, ${stream.join(', ')}>`,
    isLarge: true,
    contract: () =>
      matmulContract(target.type, format, {
        aligns: 'operands',
        requires: ['k % 8 == 0'],
        block: [waves * target.waveSize],
        grid: [`cdiv(n, ${columns})`, `cdiv(m, ${rows})`],
      }),
  };
}

/** Whether x and the weights of its norm fit in shared memory, beside the kernel's own arrays. */
export const fitsOneRow = ({ sharedBytes }: Target, k: number, isNormed: boolean): boolean =>
  k > 0 && 2 * k * (isNormed ? 2 : 1) + 1024 <= sharedBytes;

export function oneRow(target: Target, format: TensorFormat, layout: RowLayout): KernelSpec {
  const [columns, , split, waves, blocks] = layout;
  const rows = 'n * (1 + gated)';
  const turns = `cdiv(${rows}, ${(waves / split) * columns})`;
  const normWeight = buffersOf(target.type, wideAccessBytes).input('weight', 'k', optional);
  const norm = [normWeight, ...counts('applies'), ...floats('epsilon', 'weightOffset')];
  return {
    source,
    entry: `matmulOneRow<${cppFormat(format)}, ${layout.join(', ')}>`,
    isLarge: true,
    contract: () =>
      matmulContract(target.type, format, {
        aligns: 'operands',
        rows,
        moreArgs: [...counts('gated'), { name: 'norm', fields: norm }],
        requires: ['k % 8 == 0 && k > 0', 'max(gated, norm.applies) <= 1'],
        block: [waves * target.waveSize],
        grid: [`min(${turns}, ${blocks * target.computeUnits})`, 'm'],
        sharedBytes: `2 * (k + ${groupSize} + norm.applies * k)`,
      }),
  };
}

export function split(target: Target, format: TensorFormat, tile: Tile): KernelSpec {
  const [rows, columns, depth, wavesDown, wavesAcross] = tile;
  return {
    source,
    entry: `matmulSplit<${cppFormat(format)}, ${tile.join(', ')}>`,
    isLarge: true,
    contract() {
      const align = wideAccessBytes;
      const { input, output } = buffersOf(target.type, align);
      const weight = declareWeights(format, { name: 'weight', rows: 'n', width: 'k', align });
      return {
        args: [
          input('x', 'm * k'),
          weight.declaration,
          output('scratch', '2 * m * n * cdiv(k, span)'),
          ...counts('m', 'n', 'k', 'span'),
        ],
        requires: [
          'max(m, n) < 2147483648',
          `n % 8 == 0 && k % 8 == 0 && max(k, span) <= ${maxDepth}`,
          `span % ${depth} == 0`,
          ...weight.requires,
        ],
        block: [wavesDown * wavesAcross * target.waveSize],
        grid: [`cdiv(m, ${rows}) * cdiv(n, ${columns})`, 'cdiv(k, span)'],
        sharedBytes: sharedBytesOf(target, tile),
      };
    },
  };
}

export function sumSplits({ type }: Target): KernelSpec {
  const { input, output } = buffersOf(type);
  return {
    source,
    entry: 'sumSplits',
    contract: () => ({
      args: [
        buffersOf(type, wideAccessBytes).input('scratch', '2 * m * n * splits'),
        input('bias', 'n', optional),
        input('residual', 'm * n', optional),
        output('out', 'm * n', { inPlace: ['residual'] }),
        ...counts('m', 'n', 'splits', 'activation'),
      ],
      block: [256],
      grid: ['m', 'cdiv(n, 256)'],
    }),
  };
}

export function join({ type, isHost }: Target): KernelSpec {
  const { input, output } = buffersOf(type);
  const [threads, columns] = isHost ? [1, 4096] : [256, 256];
  return {
    source,
    entry: `joinProducts<${threads}, ${columns}>`,
    contract: () => ({
      args: [
        input('products', 'm * n'),
        input('residual', 'm * n', optional),
        output('out', 'm * n', { inPlace: ['residual'] }),
        ...counts('m', 'n', 'second', 'third'),
      ],
      requires: ['second <= third && third <= n && n < 2147483648'],
      block: [threads],
      grid: ['m', `cdiv(n, ${columns})`],
    }),
  };
}

export function plain({ type }: Target, format: TensorFormat): KernelSpec {
  return {
    source,
    entry: `matmulPlain<${cppFormat(format)}>`,
    contract: () =>
      matmulContract(type, format, { block: [256], grid: ['cdiv(n, 64)', 'cdiv(m, 64)'] }),
  };
}

/** The rows that the host's streaming kernel takes at once. */
export const hostStreamRows = 4;

export function onHost(format: TensorFormat, streams: boolean): KernelSpec {
  const grid = ['cdiv(n, 32)', `cdiv(m, ${streams ? hostStreamRows : 192})`];
  return {
    source,
    entry: `matmul<${cppFormat(format)}, ${streams}>`,
    contract: () => matmulContract('f32', format, { block: [1], grid }),
  };
}
