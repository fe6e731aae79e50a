// Bundles put together by hand, for the forms that one version of clang does not write.
import { createHash } from 'node:crypto';
import { deflateSync } from 'node:zlib';

export function littleEndian(number, size) {
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64LE(BigInt(number));
  return bytes.subarray(0, size);
}

export const entryId = (target) => `hipv4-amdgcn-amd-amdhsa--${target}`;

export function bundle(contentById) {
  const entries = Object.entries({
    'host-x86_64-unknown-linux--': Buffer.alloc(0),
    ...contentById,
  });
  let offset = entries.reduce((sum, [id]) => sum + 24 + id.length, 32);
  const table = entries.flatMap(([id, { length }]) => {
    offset += length;
    return [
      ...[offset - length, length, id.length].map((n) => littleEndian(n, 8)),
      Buffer.from(id),
    ];
  });
  return Buffer.concat([
    Buffer.from('__CLANG_OFFLOAD_BUNDLE__'),
    littleEndian(entries.length, 8),
    ...table,
    ...entries.map(([, content]) => content),
  ]);
}

/** `payload` is zlib's unless it is given, and `size` can lie. */
export function compressed(plain, options = {}) {
  const { version = 2, method = 0, payload = deflateSync(plain), size = plain.length } = options;
  const width = version === 3 ? 8 : 4;
  const total = version === 1 ? [] : [littleEndian(16 + 2 * width + payload.length, width)];
  return Buffer.concat([
    Buffer.from('CCOB'),
    littleEndian(version, 2),
    littleEndian(method, 2),
    ...total,
    littleEndian(size, width),
    createHash('md5').update(plain).digest().subarray(0, 8),
    payload,
  ]);
}

/** A zstd frame of unstated size that unpacks to `blocks` times 128 KiB of zeros. */
export function zstdZeros(blocks) {
  const run = (isLast) => Buffer.concat([littleEndian(2 ** 17 * 8 + 2 + isLast, 3), Buffer.of(0)]);
  const runs = Array.from({ length: blocks }, (_, index) => run(Number(index === blocks - 1)));
  return Buffer.concat([Buffer.from('28b52ffd0058', 'hex'), ...runs]);
}

export function padded(bytes, alignment = 4096) {
  return Buffer.concat([bytes], Math.ceil(bytes.length / alignment) * alignment);
}

/** A copy of `bytes` with one number changed. */
export function patched(bytes, offset, number, size = 1) {
  const copy = Buffer.from(bytes);
  littleEndian(number, size).copy(copy, offset);
  return copy;
}
