import { dirname } from 'node:path';
import { buildBundle } from '../compiler/build.js';
import type { CacheOutcome } from '../compiler/cache-stats.js';
import type { CompiledBundle } from '../compiler/compile.js';
import { type BuildOptions, maxSourceBytes, planCompile } from '../compiler/options.js';
import { readContract } from '../contract/file.js';
import { decodeText, readSmallFile } from '../files.js';
import { bundledRocm } from '../vendor-libraries.js';
import { definesOf } from './flags.js';
import { checkKeepsInputs, replaceFile } from './output-files.js';

export interface CompileFlags {
  target: string[];
  output: string;
  contract?: string[];
  define?: string[];
  include?: string[];
  flag?: string[];
  waveSize?: string;
  cpu: 'native' | 'portable';
  timeout?: string;
  cache: boolean;
  json?: boolean;
}

const origins: Readonly<Record<CacheOutcome, string>> = {
  miss: 'compiled',
  shared: 'compiled',
  memory: 'from the cache',
  disk: 'from the cache',
};

export async function compileFile(file: string, flags: CompileFlags): Promise<void> {
  const source = decodeText(await readSmallFile(file, maxSourceBytes));
  await checkKeepsInputs(flags.output, [file, ...(flags.contract ?? [])]);
  const plan = planCompile(source, await optionsOf(file, flags));
  const bundle = await buildBundle(plan, [bundledRocm()]);
  await replaceFile(flags.output, bundle.bytes);
  report(bundle, flags);
}

async function optionsOf(file: string, flags: CompileFlags): Promise<BuildOptions> {
  return {
    targets: flags.target,
    contracts: await Promise.all((flags.contract ?? []).map(readContract)),
    defines: definesOf(flags.define),
    includeDirs: [dirname(file), ...(flags.include ?? [])],
    flags: flags.flag,
    fileName: file,
    waveSize: flags.waveSize === '64' ? 64 : 32,
    cpu: flags.cpu,
    cache: flags.cache,
    timeout: flags.timeout === undefined ? undefined : 1000 * Number(flags.timeout),
  };
}

function report({ bytes, targets }: CompiledBundle, { output, json }: CompileFlags): void {
  if (json) {
    console.log(JSON.stringify({ output, bytes: bytes.length, targets }, undefined, 2));
    return;
  }
  for (const { target, cache, warnings } of targets) {
    if (warnings) console.error(warnings);
    console.log(`${target}: ${origins[cache]}`);
  }
  console.log(`Wrote ${output} (${bytes.length} bytes).`);
}
