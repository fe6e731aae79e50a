// The ELF files that aiebu makes of streams. A control ELF needs an xclbin; a full ELF has PDIs.
import { type Bytes, malformed } from '../bytes.js';
import { Elf, type ElfSymbol, elfMagic, type Section, sectionTypes } from '../elf.js';
import { plainName } from '../kernel-names.js';
import { checkLimit, limits } from '../limits.js';
import { type Executable, packetOpcodes, type Relocation, type Segment } from './executable.js';
import { checkStream } from './stream.js';

const osAbi = 69;
const abiVersions = { earlyControl: 1, control: 2, full: 0x10 } as const;
const relocationKinds = { descriptor: 5, pdi: 8 } as const;
const relocationBytes = 12;
const groupSectionType = 17;
/** In a control ELF the opcode, the stream and its length take the first argument numbers. */
const firstControlBuffer = 3;

/** A stream as segment 0, and what goes with it. */
export type Code = Pick<
  Executable,
  'segments' | 'stream' | 'relocations' | 'obstacle' | 'unloadable'
>;

interface RawRelocation {
  readonly offset: number;
  readonly kind: number;
  readonly symbol: ElfSymbol;
  readonly addend: number;
}

export const isAieElf = (head: Bytes): boolean =>
  head.startsWith(`${elfMagic}\x01`) && head.size > 8 && head.u8(7) === osAbi;

export const isFullElf = (head: Bytes): boolean =>
  isAieElf(head) && head.u8(8) === abiVersions.full;

export function plainCode(stream: Bytes): Code {
  return {
    segments: [{ domain: 'heap', data: stream.data }],
    stream: { segment: 0, offset: 0, bytes: stream.size },
    relocations: [],
  };
}

export function readControlElf(bytes: Bytes): Code {
  const elf = new Elf(bytes);
  const { abiVersion } = elf.header;
  if (abiVersion !== abiVersions.control && abiVersion !== abiVersions.earlyControl) {
    throw malformed(`It is an NPU ELF file of version ${abiVersion}, and no control ELF.`);
  }
  const text = elf.section('.ctrltext');
  if (!text) throw malformed('The control ELF has no .ctrltext section.');
  return new CodeReader(elf).read(text, firstControlBuffer);
}

export function* readFullElf(bytes: Bytes): Generator<Executable> {
  const elf = new Elf(bytes);
  const reader = new CodeReader(elf);
  const symbolTable = elf.section('.symtab');
  const note = elf.section('.note.xrt.configuration');
  if (!symbolTable || !note) throw malformed('The full ELF lacks its symbols or its width.');
  const symbols = elf.symbols(symbolTable);
  // The note's header takes 12 bytes, and its owner's name 4.
  const columns = elf.content(note).u32(16);

  for (const group of elf.sections.filter(({ type }) => type === groupSectionType)) {
    const instance = symbols[group.info];
    const kernel = instance && symbols[instance.sectionIndex];
    const text = membersOf(elf, group).find(({ name }) => name.startsWith('.ctrltext'));
    if (!instance || !kernel || !text) throw malformed(`${group.name} lacks a name or a stream.`);
    yield {
      name: `${plainName(kernel.name)}:${instance.name}`,
      opcode: packetOpcodes.selfConfiguring,
      columns,
      operationsPerCycle: 0,
      slots: limits.npuBuffers,
      pdis: reader.pdis.map((section) => elf.content(section).data),
      ...reader.read(text, 0),
    };
  }
}

function membersOf(elf: Elf, group: Section): Section[] {
  const content = elf.content(group);
  checkLimit('The size of a group', content.size / 4, limits.npuTableRows);
  const members: Section[] = [];
  for (let at = 4; at < content.size; at += 4) {
    const member = elf.sections[content.u32(at)];
    if (!member) throw malformed(`${group.name} lists a section that does not exist.`);
    members.push(member);
  }
  return members;
}

class CodeReader {
  readonly pdis: readonly Section[];
  readonly #bySection = new Map<Section | undefined, RawRelocation[]>();
  /** Sections that the program needs at run time and that we have no way to pass. */
  readonly #extra: Section | undefined;

  constructor(private readonly elf: Elf) {
    this.pdis = elf.sections.filter(({ name }) => name.startsWith('.pdi'));
    const pdiBytes = this.pdis.reduce((sum, { size }) => sum + size, 0);
    if (pdiBytes > elf.bytes.size) throw malformed('The PDI sections overlap.');
    this.#extra = elf.sections.find(({ name }) => /^\.(ctrldata|ctrlpkt|preempt_)/.test(name));
    const table = elf.sections.find(({ type }) => type === sectionTypes.relocations);
    if (table) this.#readRelocations(table);
  }

  read(text: Section, firstBuffer: number): Code {
    const stream = checkStream(this.elf.content(text));
    const code = plainCode(stream);
    const cannotRun = (why: string) => ({ ...code, obstacle: why, unloadable: why });
    if (this.#extra) {
      return cannotRun(`it has control packets or preemption code, in ${this.#extra.name}`);
    }

    const segments: Segment[] = [...code.segments];
    const pdiSegments = new Map<string, number>();
    const relocations: Relocation[] = [];
    for (const { offset, kind, symbol, addend } of this.#bySection.get(text) ?? []) {
      if (kind === relocationKinds.pdi) {
        stream.slice(offset, 8, 'a relocation');
        const index = pdiSegments.get(symbol.name) ?? segments.push(this.#pdi(symbol.name)) - 1;
        pdiSegments.set(symbol.name, index);
        relocations.push({ segment: 0, offset, field: 'pdi', from: 'segment', index, addend: 0 });
      } else if (kind === relocationKinds.descriptor && /^\d+$/.test(symbol.name)) {
        const index = Number(symbol.name) - firstBuffer;
        if (index < 0) throw malformed(`A relocation takes argument ${symbol.name} for a buffer.`);
        checkLimit('The number of buffers', index + 1, limits.npuBuffers);
        // The relocation names word 0, and adds to whatever address words 1 and 2 hold.
        const held = stream.u32(offset + 4) + (stream.u32(offset + 8) & 0xffff) * 2 ** 32;
        const place = { segment: 0, offset: offset + 4, field: 'dma' } as const;
        relocations.push({ ...place, from: 'buffer', index, addend: addend + held });
      } else {
        return cannotRun(`it takes "${symbol.name}" at run time, by a relocation of kind ${kind}`);
      }
    }
    return { ...code, segments, relocations };
  }

  /** Sections of one name are joined, as XRT does. */
  #pdi(name: string): Segment {
    const parts = this.pdis.filter((section) => section.name === name);
    const data = Buffer.concat(parts.map((section) => this.elf.content(section).data));
    if (data.length === 0) throw malformed(`The stream loads ${name}, which the file lacks.`);
    return { domain: 'heap', data };
  }

  #readRelocations(table: Section): void {
    const { elf } = this;
    const symbolTable = elf.sections[table.link];
    if (!symbolTable) throw malformed(`${table.name} has no symbol table.`);
    const [symbols, content] = [elf.symbols(symbolTable), elf.content(table)];
    const isEarly = elf.header.abiVersion === abiVersions.earlyControl;
    for (let at = 0; at < content.size; at += relocationBytes) {
      const [offset, info, addend] = [content.u32(at), content.u32(at + 4), content.u32(at + 8)];
      const symbol = symbols[info >>> 8];
      if (!symbol) throw malformed('A relocation names a symbol that does not exist.');
      const section = elf.sections[symbol.sectionIndex];
      const list = this.#bySection.get(section) ?? [];
      this.#bySection.set(section, list);
      list.push(
        isEarly
          ? { offset, symbol, kind: addend & 15, addend: addend >>> 4 }
          : { offset, symbol, kind: info & 0xff, addend: addend | 0 },
      );
    }
  }
}
