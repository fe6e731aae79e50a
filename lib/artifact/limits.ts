import { KernelpactError } from '../errors.js';

const MiB = 2 ** 20;

/** The most that a file may hold or ask for. docs/artifacts.md lists the same numbers. */
export const limits = {
  fileBytes: 8192 * MiB,
  imageBytes: 512 * MiB,
  /** One compressed bundle, unpacked. */
  unpackedBytes: 1024 * MiB,
  /** All of a file's compressed bundles may unpack to this, plus `unpackRatio` times its size. */
  unpackAllowance: 16 * MiB,
  unpackRatio: 500,
  /** What one image occupies on the device, its zeroed variables included. */
  loadedBytes: 4096 * MiB,
  metadataBytes: 64 * MiB,
  /** In one metadata note. */
  metadataValues: 2 ** 23,
  /** In one image. */
  notes: 2 ** 18,
  /** In one table. */
  symbols: 2 ** 21,
  /** Images, kernels, arguments and globals in one file. */
  records: 2 ** 23,
  bundleEntries: 65_536,
  /** Well inside the chunks that HIP hands out for arguments. */
  kernargBytes: 65_536,
  /** Of one kernel. */
  arguments: 8192,
  nameBytes: 65_536,
  /** One NPU file, or all that one program allocates. The driver's heap is no larger. */
  npuProgramBytes: 64 * MiB,
  npuPrograms: 256,
  npuBuffers: 64,
  npuAllocations: 1024,
  npuTableRows: 65_535,
  npuXmlBytes: 4 * MiB,
} as const;

export function checkLimit(what: string, actual: number, limit: number): void {
  if (actual > limit) {
    throw new KernelpactError('limit-exceeded', `${what} is ${actual}; the limit is ${limit}.`);
  }
}
