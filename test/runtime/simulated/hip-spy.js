// The other half of hip_spy.cc.
import { openSync, readFileSync, writeSync } from 'node:fs';

const [lineBytes, callsAt, failInAt] = [64, 40, 48];

export const statuses = { invalidValue: 1, outOfMemory: 2, illegalAddress: 700 };

function lines() {
  const file = readFileSync(process.env.HIP_SPY);
  const found = [];
  for (let at = 0; file[at] !== 0; at += lineBytes) {
    const name = file.toString('latin1', at, file.indexOf(0, at));
    found.push({ name, at, calls: Number(file.readBigInt64LE(at + callsAt)) });
  }
  return found;
}

/** The HIP calls that the action makes, by name. */
export async function callsOf(action) {
  const before = lines();
  await action();
  const made = lines().map(({ name, calls }, index) => [name, calls - before[index].calls]);
  return Object.fromEntries(made.filter(([, calls]) => calls > 0));
}

let file;

/** The nth call from now returns the status without reaching HIP. 0 calls that off. */
export function failCall(name, nth = 1, status = statuses.invalidValue) {
  file ??= openSync(process.env.HIP_SPY, 'r+');
  const { at } = lines().find((line) => line.name === name);
  writeSync(file, BigInt64Array.of(BigInt(nth), BigInt(status)), 0, 16, at + failInAt);
}
