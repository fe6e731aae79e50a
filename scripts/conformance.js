// Runs the conformance suite on the devices named, or on every device. It needs no test runner,
// so it also serves under `kernelpact sim` and on a machine that has only Node.
import { listDevices } from '../dist/index.js';
import { runConformance } from '../dist/verify/conformance/run.js';

const devices = await listDevices();
const ids = process.argv.length > 2 ? process.argv.slice(2) : devices.map(({ id }) => id);
const counts = { passed: 0, failed: 0, skipped: 0 };
for (const id of ids) {
  const info = devices.find((device) => device.id === id);
  if (!info) throw new Error(`There is no device ${id}`);
  console.log(`${id}: ${info.name}, ${info.target}`);
  for await (const { name, status, detail, milliseconds } of runConformance(info)) {
    counts[status]++;
    console.log(
      `  ${status} ${name} (${Math.round(milliseconds)} ms)${detail ? `\n${detail}` : ''}`,
    );
  }
}
console.log(`${counts.passed} passed, ${counts.failed} failed, ${counts.skipped} skipped`);
process.exitCode = counts.failed > 0 ? 1 : 0;
