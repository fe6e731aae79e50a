// The other half of the spies in this folder; line.h describes the file.
import { openSync, readFileSync, writeSync } from 'node:fs';

const [lineBytes, callsAt, failInAt] = [64, 40, 48];

export const statuses = {
  invalidValue: 1,
  outOfMemory: 2,
  invalidHandle: 400,
  illegalAddress: 700,
};

function lines() {
  const file = readFileSync(process.env.SPY_FILE);
  const found = [];
  for (let at = 0; file[at] !== 0; at += lineBytes) {
    const name = file.toString('latin1', at, file.indexOf(0, at));
    const [calls, failIn] = [callsAt, failInAt].map((to) => Number(file.readBigInt64LE(at + to)));
    found.push({ name, at, calls, failIn });
  }
  return found;
}

/** The calls that the action makes, by name. */
export async function callsOf(action) {
  const before = lines();
  await action();
  const made = lines().map(({ name, calls }, index) => [name, calls - (before[index]?.calls ?? 0)]);
  return Object.fromEntries(made.filter(([, calls]) => calls > 0));
}

let file;

/**
 * The nth call from now gives the status, or the system's error number, and does nothing. Returns
 * what calls that off, which tells whether the call was made.
 */
export function failCall(name, nth = 1, status = statuses.invalidValue) {
  file ??= openSync(process.env.SPY_FILE, 'r+');
  const line = () => lines().find((candidate) => candidate.name === name);
  writeSync(file, BigInt64Array.of(BigInt(nth), BigInt(status)), 0, 16, line().at + failInAt);
  return () => {
    const wasMade = line().failIn <= 0;
    failCall(name, 0, 0);
    return wasMade;
  };
}

/** Until the result is called, HIP's current device keeps changing behind the addon's back. */
export const meddleWithCurrentDevice = () => failCall('meddler', 1, 1);
