import { expect, test } from 'vitest';
import { runNode } from '../support/node.js';

test('launch types follow the contract, and wrong launches do not compile', async () => {
  const { status, stdout } = await runNode([
    'node_modules/typescript/bin/tsc',
    '-p',
    'test/contract/types',
  ]);
  expect(stdout).toBe('');
  expect(status).toBe(0);
});
