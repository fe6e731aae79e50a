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

const zstdTypes = { raw: 0, run: 1, compressed: 2 };
const zstdBlockBytes = 2 ** 17;
const zeroRun = { type: 'run', content: Buffer.of(0), size: zstdBlockBytes };

/** Of unstated size, with a window of 128 MiB. */
export function zstdFrame(blocks) {
  const parts = blocks.flatMap(({ type, content, size = content.length }, index) => [
    littleEndian(8 * size + 2 * zstdTypes[type] + Number(index === blocks.length - 1), 3),
    content,
  ]);
  return Buffer.concat([Buffer.from('28b52ffd0088', 'hex'), ...parts]);
}

/** Unpacks to `blocks` times 128 KiB of zeros. */
export const zstdZeros = (blocks) => zstdFrame(Array(blocks).fill(zeroRun));

/** `start`, 100 MiB of zeros, and a copy of the first 131 bytes that refers back over them all. */
export function zstdFarCopy(start) {
  const runs = Array(800).fill(zeroRun);
  const distance = start.length + runs.length * zstdBlockBytes;
  // No literals and one sequence, whose three codes are constants. Its bits are the distance,
  // and seven zeros that code 43 adds to a length of 131.
  const codes = Buffer.of(0, 1, 0b01_01_01_00, 0, Math.floor(Math.log2(distance + 3)), 43);
  const copy = {
    type: 'compressed',
    content: Buffer.concat([codes, littleEndian((distance + 3) * 2 ** 7, 5)]),
  };
  return {
    plain: Buffer.concat([Buffer.concat([start], distance), start.subarray(0, 131)]),
    payload: zstdFrame([{ type: 'raw', content: start }, ...runs, copy]),
  };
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
