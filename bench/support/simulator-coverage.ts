// Runs under `sim --audit`: loads a binary, and prints how much of its code the simulator can run.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { type ArgDeclaration, defineContract, openDevice, readArtifact } from 'kernelpact';
import type { KernelArgument } from '../../dist/artifact/model.js';

export interface Coverage {
  readonly kernels: number;
  readonly opcodes: number;
  readonly instructions: number;
  readonly runnable: number;
  readonly problems: readonly string[];
}

interface Audit {
  readonly kernels: number;
  readonly opcodes: readonly { opcode: string; count: number; problem?: string }[];
}

/** Anything of the right shape will do, since nothing is launched. */
function declare({ offset, size, kind }: KernelArgument): ArgDeclaration {
  const name = `at${offset}`;
  if (kind === 'global_buffer') return { name, offset, type: 'u8', access: 'readwrite', length: 1 };
  return { name, offset, size, fields: [{ name: 'first', type: 'u8' }] };
}

await using device = await openDevice('amd');
const artifact = await readArtifact(process.argv[2] as string);
const chip = (target: string) => target.split(':')[0];
const kernel = artifact.images.find(({ target }) => chip(target) === chip(device.info.target))
  ?.kernels[0];
if (!kernel) throw new Error(`${process.argv[2]} has no code for ${device.info.target}`);

const args = kernel.args.filter(({ kind }) => !kind.startsWith('hidden_')).map(declare);
const block = kernel.requiredBlock ?? [1];
await device.load(artifact, defineContract({ entry: kernel.name, args, block, grid: [1] }));

// HIP's own kernels were loaded earlier, so the last line is this binary's.
const report = join(process.env.KERNELPACT_SIMULATOR_FOLDER as string, 'audit.jsonl');
const audit: Audit = JSON.parse(readFileSync(report, 'utf8').trim().split('\n').at(-1) as string);
const total = (rows: Audit['opcodes']) => rows.reduce((sum, { count }) => sum + count, 0);
const coverage: Coverage = {
  kernels: audit.kernels,
  opcodes: new Set(audit.opcodes.map(({ opcode }) => opcode.replace(/_(e32|e64|sdwa|dpp)/g, '')))
    .size,
  instructions: total(audit.opcodes),
  runnable: total(audit.opcodes.filter(({ problem }) => !problem)),
  problems: audit.opcodes.flatMap(({ problem }) => problem ?? []),
};
console.log(JSON.stringify(coverage));
