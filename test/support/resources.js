// What this process holds, as the system sees it.
import { readdirSync, readFileSync } from 'node:fs';

export const openFiles = () => readdirSync('/proc/self/fd').length;

export function threadNames() {
  return readdirSync('/proc/self/task').flatMap((task) => {
    try {
      return readFileSync(`/proc/self/task/${task}/comm`, 'utf8').trim();
    } catch {
      // It has just ended.
      return [];
    }
  });
}

export const addonThreads = () => threadNames().filter((name) => name.startsWith('kp-'));
