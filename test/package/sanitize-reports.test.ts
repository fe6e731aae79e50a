import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readReports } from '../../scripts/sanitize-reports.js';

const stack = (title, frames) =>
  [`  ${title}:`, ...frames.map((frame, index) => `    #${index} ${frame}`), '', ''].join('\n');

const race = (current, previous, rest = '') =>
  [
    'WARNING: ThreadSanitizer: data race (pid=1)\n',
    stack('Write of size 8 at 0x10 by thread T2', current),
    stack('Previous write of size 8 at 0x10 by thread T1', previous),
    rest,
  ].join('');

const inAddon = ['kernelpact::Ledger::charge ledger.cc:1 (kernelpact.node+0x1)'];
const inNode = ['socketpair posix.cpp:1 (libtsan.so+0x1)', 'uv_socketpair tcp.c:1 (node+0x1)'];
const memoryFile = '~MemoryFile host_module.cc:1 (kernelpact.node+0x2)';
const closing = ['close posix.cpp:2 (libtsan.so+0x2)', memoryFile];

test.each([
  ['the addon against Node', race(inAddon, inNode), 1],
  ['Node against the addon', race(inNode, inAddon), 1],
  ['the close of a memory file against the addon', race(closing, inAddon), 1],
  ["a memory file's own fields against Node", race([memoryFile], inNode), 1],
  ['an error of another sanitizer', '==1==ERROR: AddressSanitizer: heap-use-after-free\n', 1],
  ['Node against itself', race(inNode, inNode), 0],
  ['the same after we slept', race(inNode, inNode, stack('As if synchronized', inAddon)), 0],
  ["the close of a memory file against Node's earlier socket", race(closing, inNode), 0],
])('what is kept of %s', (_, report, count) => {
  const folder = mkdtempSync(join(tmpdir(), 'kernelpact-reports-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'pid.1'), `${'='.repeat(18)}\n${report}`);
  expect(readReports(folder)).toHaveLength(count);
});
