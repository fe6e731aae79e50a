// Runs the named benchmarks, or all. Each is a file of this folder that exports `measure`, and
// each gets a process of its own, so that one's compiled code and heap do not shape the next.
import { spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { listDevices } from 'kernelpact';
import type { Row } from './support/rows.js';

const isRows = (result: unknown): result is Row[] =>
  Array.isArray(result) && result.every((row) => 'holds' in row);

async function runOne(name: string): Promise<void> {
  const { measure } = await import(`./${name}.js`);
  const result: unknown = await measure();
  if (!isRows(result)) {
    console.dir(result, { depth: 4 });
    return;
  }
  for (const { what, measured, target, holds } of result) {
    console.log(
      `${holds ? 'holds ' : 'MISSED'}  ${what.padEnd(48)}  ${measured.padEnd(28)}  ${target}`,
    );
    if (!holds) process.exitCode = 1;
  }
}

async function runAll(chosen: string[]): Promise<void> {
  const all = readdirSync(new URL('.', import.meta.url))
    .filter((file) => file.endsWith('.js') && file !== 'main.js')
    .map((file) => file.slice(0, -'.js'.length));
  const unknown = chosen.filter((name) => !all.includes(name));
  if (unknown.length > 0) throw new Error(`No benchmark ${unknown}; there are ${all.join(', ')}`);

  for (const { id, name, computeUnits, driverVersion } of await listDevices()) {
    console.log(
      `${id}: ${name}, ${computeUnits} units${driverVersion && `, driver ${driverVersion}`}`,
    );
  }
  console.log(`Node ${process.version}`);
  for (const name of chosen.length > 0 ? chosen : all) {
    console.log(`\n${name}`);
    const args = [fileURLToPath(import.meta.url), '--one', name];
    if (spawnSync(process.execPath, args, { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
  }
}

const [first, second] = process.argv.slice(2);
await (first === '--one' && second ? runOne(second) : runAll(process.argv.slice(2)));
