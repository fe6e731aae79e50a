// Assembles instruction streams, and says by plain enumeration which words they move.

export const words = (...values) => Buffer.from(Uint32Array.from(values).buffer);
export const u64 = (value) => Buffer.from(BigInt64Array.of(BigInt(value)).buffer);

export const register = (column, offset, row = 0) => column * 2 ** 25 + row * 2 ** 20 + offset;
export const descriptorAt = (column, index) => register(column, 0x1d000 + 32 * index);
export const queueAt = (column, access) => register(column, access === 'read' ? 0x1d214 : 0x1d204);

/** Each operation gives its bytes in version 0.1, or in the compact version 1.0. */
export const write = (address, value) => (compact) =>
  compact ? words(0, address, value) : words(0, 0, address, 0, value, 24);
export const maskedWrite =
  (address, value, mask, code = 3) =>
  (compact) =>
    compact ? words(code, address, value, mask) : words(code, 0, address, 0, value, mask, 28);
export const poll = (address) => maskedWrite(address, 0, 1, 4);
export const blockWrite = (address, values) => (compact) =>
  compact
    ? words(1, address, 12 + 4 * values.length, ...values)
    : words(1, 0, address, 16 + 4 * values.length, ...values);
export const patch = (address, buffer, offset) => () =>
  Buffer.concat([words(0x81, 48, 0, 0, 0, 0), u64(address), u64(buffer), u64(offset)]);
export const raw =
  (...values) =>
  () =>
    words(...values);

export function stream(operations, { generation = 4, compact = false } = {}) {
  const body = Buffer.concat(operations.map((operation) => operation(compact)));
  const version = compact ? [1, 0] : [0, 1];
  const header = Buffer.from([...version, generation, 6, 8, 1, 0, 0]);
  return Buffer.concat([header, words(operations.length, 16 + body.length), body]);
}

/** Lengths and steps count words. */
export function descriptor(shape) {
  const { length, address = 0, wraps = [0, 0], steps = [1, 1, 1], next, valid = true } = shape;
  const { current = 0, wrap = 1, step = 1 } = shape.iteration ?? {};
  return [
    length,
    address,
    0,
    (wraps[0] << 20) | (steps[0] - 1),
    (wraps[1] << 20) | (steps[1] - 1),
    steps[2] - 1,
    (current << 26) | ((wrap - 1) << 20) | (step - 1),
    (valid ? 1 << 25 : 0) | (next === undefined ? 0 : (1 << 26) | (next << 27)),
  ];
}

/** One descriptor and the task that runs it. */
export function transfer({ buffer, access, offset = 0, runs = 1, column = 0, ...shape }) {
  const at = descriptorAt(column, buffer);
  return [
    blockWrite(at, descriptor({ ...shape, address: offset })),
    patch(at + 4, buffer, offset),
    write(queueAt(column, access), ((runs - 1) << 16) | buffer),
  ];
}

/** Reads buffer 0 and writes buffer 1. */
export const copyTransfers = (bytes) => [
  { buffer: 0, access: 'read', length: bytes / 4 },
  { buffer: 1, access: 'write', length: bytes / 4 },
];

export const copyStream = (bytes, options) =>
  stream(copyTransfers(bytes).flatMap(transfer), options);

/** The byte offset of every word of a transfer, counted as the hardware's counters would. */
export function enumerate({ length, offset = 0, runs = 1, ...shape }) {
  const { wraps = [0, 0], steps = [1, 1, 1] } = shape;
  const { current = 0, wrap = 1, step = 1 } = shape.iteration ?? {};
  const offsets = [];
  for (let run = 0; run < runs; run++) {
    const counters = [0, 0, 0];
    for (let word = 0; word < length; word++) {
      const place = counters.reduce((sum, count, axis) => sum + count * steps[axis], 0);
      offsets.push(offset + 4 * (((current + run) % wrap) * step + place));
      for (let axis = 0; ++counters[axis] === wraps[axis]; axis++) counters[axis] = 0;
    }
  }
  return offsets;
}

export const asText = (bytes, format = (word) => `${word}\n`) =>
  Buffer.from(
    Array.from({ length: bytes.length / 4 }, (_, index) =>
      format(
        bytes
          .readUInt32LE(4 * index)
          .toString(16)
          .padStart(8, '0'),
      ),
    ).join(''),
  );
