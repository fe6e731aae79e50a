import { openDevice } from 'kernelpact';
import { afterEach } from 'vitest';

const opened = [];
afterEach(() => Promise.all(opened.splice(0).map((device) => device.dispose())));

/** Disposed after the test, so that the next can choose another budget. */
export async function openHost(options = {}) {
  opened.push(await openDevice('host', options));
  return opened.at(-1);
}

export const holdersOf = (budget) =>
  Object.fromEntries(budget.stats().holders.map(({ label, bytes }) => [label, bytes]));

export const withCode = (code) => ({ name: 'KernelpactError', code });
