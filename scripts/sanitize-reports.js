// Picks the sanitizers' reports that concern the addon.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/** ThreadSanitizer cannot see Node's own atomics, so it reports races that lie wholly within Node. */
export function readReports(/** @type {string} */ folder) {
  return readdirSync(folder)
    .flatMap((file) => readFileSync(join(folder, file), 'utf8').split(/^={18}\n/m))
    .filter((report) => !/^\s*(ThreadSanitizer: reported \d+ warnings\s*)?$/.test(report))
    .filter((report) => !report.includes('WARNING: ThreadSanitizer') || isInAddon(report));
}

/**
 * Goes by where the accesses were made, not by who started the threads or where they last slept.
 * The sanitizer does not know memfd_create, and takes a descriptor from it for the last file that
 * had its number. Closing it then frees the sanitizer's own record of that file.
 */
function isInAddon(/** @type {string} */ report) {
  if (report.includes('Location is file descriptor')) return false;
  const afterAccesses = /^ {2}(?:As if synchronized|Location is|Thread T\d+ .*created by)/m;
  const closesMemoryFile = /#0 close .*\n +#1 ~MemoryFile /;
  const accesses = report.split(afterAccesses)[0].split('\n\n');
  return accesses.some(
    (stack) => stack.includes('kernelpact.node') && !closesMemoryFile.test(stack),
  );
}
