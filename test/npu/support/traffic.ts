// Puts the driver's calls into a form in which two processes' can be compared.

export const bufferTypes = { data: 1, inHeap: 3, command: 4 };
export const bytesOf = (hex) => Buffer.from(hex, 'hex');

/** The ranges of each request that hold pointers, handles or counts of handles. */
const variable = {
  CREATE_HWCTX: [[16, 24]],
  CONFIG_HWCTX: [
    [0, 4],
    [8, 16],
  ],
  GET_BO_INFO: [[16, 20]],
  GET_INFO: [[8, 16]],
  EXEC_CMD: [
    [16, 20],
    [24, 28],
    [32, 40],
    [44, 48],
  ],
  SYNCOBJ_TIMELINE_WAIT: [[0, 16]],
  DESTROY_HWCTX: [[0, 4]],
  SYNCOBJ_DESTROY: [[0, 4]],
  GEM_CLOSE: [[0, 4]],
  CREATE_BO: [[8, 16]],
};

export const isComparable = ({ call }) => call in variable;

export function fixedPartOf({ call, request, in: hex, va_table: table = '' }) {
  const bytes = bytesOf(hex);
  for (const [start, end] of variable[call]) bytes.fill(0, start, end);
  const pages = table && table.slice(0, 16) + table.slice(32);
  return `${call} ${Number(request)} ${bytes.toString('hex')} ${pages}`;
}

/** Gives each buffer its role. The arguments are the last data buffers, in order. */
export function withRoles(buffers, argumentCount) {
  const args = buffers.filter(({ type }) => type === bufferTypes.data);
  args.splice(0, args.length - argumentCount);
  return buffers.map((buffer) => {
    const kind = buffer.type === bufferTypes.inHeap ? 'heap' : 'own';
    const index = args.indexOf(buffer);
    return { ...buffer, role: index >= 0 ? `buffer${index}` : `${kind}(${buffer.size})` };
  });
}

/** The words of a packet or a stream, with each address as its buffer's role and an offset. */
export function symbolic(hex, buffers) {
  const bytes = Buffer.concat([bytesOf(hex), Buffer.alloc(4)]);
  const nameOf = (value) => {
    for (const { type, role, address, size } of buffers) {
      const offset = value - address;
      if (type === bufferTypes.inHeap) {
        if (offset === 0) return role;
        continue;
      }
      // Descriptors hold addresses as the array sees them, 2 GiB higher.
      const isInside = [offset, offset - 2 ** 31].some((at) => at >= 0 && at < size);
      if (isInside) return `${role}+${offset}`;
    }
  };
  const words = [];
  for (let at = 0; at < bytes.length - 4; at += 4) {
    const name = nameOf(bytes.readUIntLE(at, 6));
    if (name) at += 4;
    words.push(
      name ? `${name} ${bytes.readUInt16LE(at + 2)}` : bytes.readUInt32LE(at).toString(16),
    );
  }
  return words;
}
