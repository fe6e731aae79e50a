import { describe, expect, test } from 'vitest';
import { check } from './support/check.js';
import { loadCases } from './support/load-cases.js';
import { lacksLlvm } from './support/toolchain.js';

describe.skipIf(lacksLlvm)('load checks', () => {
  test.each(lacksLlvm ? [] : loadCases())('%s', async (_, binary, contract, expected) => {
    const violations = await check(binary(), contract).then(
      () => [],
      (error) => error.violations ?? Promise.reject(error),
    );
    expect(violations.map(({ rule, arg }) => `${rule} ${arg}`)).toEqual(expected);
  });
});
