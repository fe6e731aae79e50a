// Runs under `kernelpact sim`. Loads each { path, contract } of a JSON file, and prints a line of
// JSON for each, so that the lines also tell which one ended the process.
import { readFileSync } from 'node:fs';
import { KernelpactError, openDevice, readArtifact } from 'kernelpact';

const device = await openDevice('amd');
for (const { path, contract } of JSON.parse(readFileSync(process.argv[2], 'utf8'))) {
  let outcome = { code: 'loaded', violations: [] };
  try {
    (await device.load(await readArtifact(path), contract)).dispose();
  } catch (error) {
    if (!(error instanceof KernelpactError)) throw error;
    const violations = error.violations?.map(({ rule, arg }) => `${rule} ${arg}`);
    outcome = { code: error.code, violations };
  }
  console.log(JSON.stringify(outcome));
}
await device.dispose();
