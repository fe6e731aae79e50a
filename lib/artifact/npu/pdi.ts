// A PDI is the list of register writes that loads the cores and routes the array.
import type { Bytes } from '../bytes.js';
import { allBits } from './descriptor.js';
import { hex, NotProvable } from './executable.js';
import type { Shims } from './shims.js';

const magic = '\xdd\0\0\0\x44\x33\x22\x11\x88\x77\x66\x55\xcc\xbb\xaa\x99';
const commandListMagic = 0x004f_4443;
const commands = { maskedWrite: 0x102, write: 0x103, blockWrite: 0x105, padding: 0x111 } as const;
const longCommand = 255;

export const isPdi = (head: Bytes): boolean => head.startsWith(magic);

/** The commands of each partition. Throws a named error if the PDI is cut short. */
export function commandListsOf(pdi: Bytes): Bytes[] {
  const lists: Bytes[] = [];
  const partitions = pdi.u32(0x1c);
  let total = 0;
  for (
    let header = 4 * pdi.u32(0x20);
    lists.length < partitions;
    header = 4 * pdi.u32(header + 12)
  ) {
    const data = 4 * pdi.u32(header + 32);
    if (pdi.u32(data) !== 4 || pdi.u32(data + 4) !== commandListMagic) {
      throw new NotProvable('a partition of its PDI is not a list of commands');
    }
    const list = pdi.slice(data + 20, 4 * pdi.u32(data + 12), "the PDI's commands");
    total += 20 + list.size;
    if (total > pdi.size) throw new NotProvable('the partitions of its PDI overlap');
    lists.push(list);
  }
  return lists;
}

export function scanPdi(pdi: Bytes, shims: Shims): void {
  if (!isPdi(pdi)) throw new NotProvable('its PDI is of an unknown kind');
  for (const list of commandListsOf(pdi)) {
    for (let at = 0; at < list.size; ) {
      const [id, shortCount] = [list.u16(at), list.u8(at + 2)];
      const isLong = shortCount === longCommand;
      const payloadAt = at + (isLong ? 8 : 4);
      const words = isLong ? list.u32(at + 4) : shortCount;
      follow(id, list.slice(payloadAt, 4 * words, 'a command of the PDI'), shims);
      at = payloadAt + 4 * words;
    }
  }
}

function follow(id: number, payload: Bytes, shims: Shims): void {
  if (id === commands.write) {
    shims.write(payload.u32(0), payload.u32(4), allBits);
  } else if (id === commands.maskedWrite) {
    shims.write(payload.u32(0), payload.u32(8), payload.u32(4));
  } else if (id === commands.blockWrite) {
    const address = payload.u32(0) * 2 ** 32 + payload.u32(4);
    const words = payload.size / 4 - 2;
    if (!shims.touches(address, words)) return;
    for (let word = 0; word < words; word++) {
      shims.writeTouched(address + 4 * word, payload.u32(8 + 4 * word), allBits);
    }
  } else if (id !== commands.padding) {
    throw new NotProvable(`its PDI has the unknown command ${hex(id)}`);
  }
}
