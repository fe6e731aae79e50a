import { type DecoderOptions, decode } from '@msgpack/msgpack';
import { type Bytes, malformed } from '../bytes.js';
import { checkLimit, limits } from '../limits.js';

/** The bytes after the tag, for floats (0xca, 0xcb), unsigned and then signed integers. */
const numberBytes = [4, 8, 1, 2, 4, 8, 1, 2, 4, 8];
/** The bytes of the count after the tag, for strings (0xd9 to 0xdb), lists and then maps. */
const countBytes = [1, 2, 4, 2, 4, 2, 4];

export function decodeMessagePack(note: Bytes): unknown {
  checkCounts(note.data);
  try {
    return decode(note.data, { keyDecoder: slicedKeys(note.data) });
  } catch (error) {
    throw corrupt((error as Error).message);
  }
}

/** Keys are most of a note, and those that we read are ASCII. The library decodes them bytewise. */
function slicedKeys(data: Buffer): DecoderOptions['keyDecoder'] {
  const text = data.toString('latin1');
  return {
    canBeCached: () => true,
    decode: (_, offset, length) => text.slice(offset, offset + length),
  };
}

function corrupt(reason: string): Error {
  return malformed(`The metadata note is corrupt: ${reason}.`);
}

/**
 * The decoder allocates a list as soon as it reads its length, so a few bytes could ask for
 * gigabytes. This pass makes sure that every value that is announced is there.
 */
function checkCounts(data: Buffer): void {
  let offset = 0;
  let values = 0;
  for (let owed = 1; owed > 0; owed--, values++) {
    if (offset + owed > data.length) throw corrupt('it ends early');
    const tag = data[offset++] as number;
    if (tag < 0x80 || tag >= 0xe0 || tag === 0xc0 || tag === 0xc2 || tag === 0xc3) continue;
    if (tag >= 0xca && tag <= 0xd3) {
      offset += numberBytes[tag - 0xca] as number;
      continue;
    }

    let count = tag & (tag < 0xa0 ? 15 : 31);
    if (tag >= 0xc0) {
      const width = countBytes[tag - 0xd9];
      if (!width) throw corrupt(`byte ${offset - 1} starts a kind of value that it never holds`);
      if (offset + width > data.length) throw corrupt('it ends early');
      count = data.readUIntBE(offset, width);
      offset += width;
    }
    const isText = tag >= 0xa0 && tag <= 0xdb;
    const isMap = tag < 0x90 || tag >= 0xde;
    if (isText) offset += count;
    else owed += isMap ? 2 * count : count;
  }
  if (offset > data.length) throw corrupt('it ends early');
  if (offset < data.length) throw corrupt(`${data.length - offset} stray bytes follow its end`);
  checkLimit('The number of values in a note', values, limits.metadataValues);
}
