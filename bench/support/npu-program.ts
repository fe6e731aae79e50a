// The least NPU program: a PDI with no commands, and a stream that copies buffer 0 to buffer 1.

export const copiedBytes = 4096;

const bytesOf = (words: readonly number[]) => new Uint8Array(Uint32Array.from(words).buffer);

export const pdi = bytesOf([
  ...[0xdd, 0x1122_3344, 0x5566_7788, 0x99aa_bbcc, 0, 0, 0, 1, 9],
  ...[0, 0, 0, 0, 0, 0, 0, 0, 18],
  ...[4, 0x4f_4443, 0x200, 0, 0],
]);

/** Writes a descriptor, points it at the buffer, and starts it. */
function transfer(buffer: number, queue: number): number[] {
  const descriptor = 0x1d000 + 32 * buffer;
  return [
    ...[1, 0, descriptor, 48, copiedBytes / 4, 0, 0, 0, 0, 0, 0, 2 ** 25],
    ...[0x81, 48, 0, 0, 0, 0, descriptor + 4, 0, buffer, 0, 0, 0],
    ...[0, 0, queue, 0, buffer, 24],
  ];
}

/** Repeats the copy until the stream has at least this many bytes. Every operation is DMA. */
export function streamOf(leastBytes: number): Uint8Array {
  const copy = [...transfer(0, 0x1d214), ...transfer(1, 0x1d204)];
  const copies = Math.ceil(leastBytes / (4 * copy.length));
  const body = Array.from({ length: copies }, () => copy).flat();
  return bytesOf([0x0604_0100, 0x108, 6 * copies, 16 + 4 * body.length].concat(body));
}
