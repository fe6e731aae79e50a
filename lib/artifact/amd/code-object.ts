// AMD code objects: ELF shared objects with kernel descriptors and a metadata note.
import { type Bytes, malformed } from '../bytes.js';
import {
  Elf,
  type ElfHeader,
  type ElfSymbol,
  elfMagic,
  readElfHeader,
  sectionTypes,
  symbolTypes,
} from '../elf.js';
import type { ImageFormat } from '../image-formats.js';
import type { GlobalDescription, Image, KernelDescription } from '../model.js';
import { type KernelMetadata, readMetadata } from './metadata.js';
import { formatTarget, targetOfFlags } from './target.js';

const amdGpuMachine = 224;
const hsaAbi = 64;
const sharedObject = 3;
const descriptorBytes = 64;

export const amdCodeObject: ImageFormat = {
  name: 'code-object',
  recognises: (bytes) =>
    bytes.startsWith(elfMagic) && readElfHeader(bytes).machine === amdGpuMachine,
  read: readCodeObject,
};

function readCodeObject(bytes: Bytes): Image {
  const version = versionOf(readElfHeader(bytes));
  const elf = new Elf(bytes);
  const metadata = readMetadata(elf);
  const table =
    elf.sections.find(({ type }) => type === sectionTypes.dynamicSymbols) ??
    elf.sections.find(({ type }) => type === sectionTypes.symbols);
  if (!table) throw malformed('The code object has no symbol table.');
  const objects = new Map(
    elf
      .symbols(table)
      .filter(({ type, sectionIndex }) => type === symbolTypes.object && sectionIndex !== 0)
      .map((symbol) => [symbol.name, symbol]),
  );
  return {
    platform: 'amd',
    target: formatTarget(targetOfFlags(elf.header.flags, version, metadata.target)),
    codeObjectVersion: version,
    kernels: metadata.kernels.map((kernel) => describeKernel(elf, kernel, objects)),
    globals: describeGlobals(objects.values()),
    ...(elf.header.type !== sharedObject && {
      unloadable: 'it is not linked (ld.lld -shared links it)',
    }),
  };
}

function versionOf({ is64, osAbi, abiVersion }: ElfHeader): number {
  if (!is64 || osAbi !== hsaAbi) {
    throw malformed('It is AMD GPU code for a graphics driver, not for the HSA runtime.');
  }
  const version = abiVersion + 2;
  if (version < 3 || version > 6) {
    throw malformed(
      `It is a code object of version ${version}; versions 3 to 6 are supported.`,
      'Build it again with -mcode-object-version=5.',
    );
  }
  return version;
}

function describeKernel(
  elf: Elf,
  { symbol, ...kernel }: KernelMetadata,
  objects: ReadonlyMap<string, ElfSymbol>,
): KernelDescription {
  const found = objects.get(symbol);
  if (found?.size !== descriptorBytes) {
    throw malformed(`Kernel ${kernel.name} has no descriptor named ${symbol}.`);
  }
  const descriptor = elf.symbolContent(found);
  return { ...kernel, sharedBytes: Math.max(kernel.sharedBytes, descriptor.u32(0)) };
}

function describeGlobals(objects: Iterable<ElfSymbol>): GlobalDescription[] {
  return [...objects]
    .filter(({ name }) => !name.endsWith('.kd') && !name.startsWith('__hip_cuid_'))
    .map(({ name, size }) => ({ name, bytes: size }));
}
