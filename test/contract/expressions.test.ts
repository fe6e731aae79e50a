import { expect, test } from 'vitest';
import { runNode } from '../support/node.js';

test.each([
  ['the generated checker', []],
  ['the checker that needs no code generation', ['--disallow-code-generation-from-strings']],
])('%s computes what C++ does in 128 bits', async (_, flags) => {
  const { status, stdout, stderr } = await runNode([...flags, 'test/contract/expressions.js']);
  expect(status, stderr).toBe(0);
  const { computed, refused } = JSON.parse(stdout);
  expect(computed).toBeGreaterThan(5000);
  expect(refused).toBeGreaterThan(100);
});
