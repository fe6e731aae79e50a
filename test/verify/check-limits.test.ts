// Where the checks end: launches past their limits, and correct code that equals a faulty program.
import { compileBundle } from 'kernelpact';
import { createVerifier, formatReport } from 'kernelpact/testing';
import { afterAll, describe, expect, test } from 'vitest';
import { amd } from '../compiler/support.js';
import { lacksRocm } from '../support/simulator.js';
import { readwrite, scalar } from './faulty/kernel.js';
import { orderingPrologue } from './faulty/ordering/shapes.js';

const verifier = lacksRocm ? undefined : createVerifier({ sim: amd.target });
afterAll(() => verifier?.dispose());

const args = [readwrite('y', 512, 'u32'), scalar('n')];
const contract = { entry: 'kernel', args, block: [64], grid: [1] };
const sourceOf = (body) => `${orderingPrologue}
  extern "C" __global__ void kernel(unsigned* y, unsigned n) { ${body} }`;

function verifyCode(code, n, options = {}) {
  const inputs = { y: new Uint32Array(512) };
  return verifier.verify(code, contract, { args: { n }, inputs, cases: 1, ...options });
}

const verify = (body, n) => verifyCode({ source: sourceOf(body) }, n);

const messagesOf = ({ violations }) => violations.map(({ rule, message }) => `${rule}: ${message}`);
const aRace = expect.stringMatching(/^race: No barrier/);
const inPart = expect.stringMatching(/^race: .* checked only in part/);

describe.skipIf(lacksRocm)('a launch past a limit', () => {
  const discarding = (rounds, place) => `
    for (unsigned round = 0; round < ${rounds}; ++round) (void)*(volatile unsigned*)(${place});`;

  test('still has its race found after more discarded ones than are kept', async () => {
    const body = `
      __shared__ unsigned s[64];
      s[T] = T;
      ${discarding('n', 's + 63 - T')}
      asm volatile("" ::: "memory");
      y[T] = s[T ^ 32];`;
    expect(messagesOf(await verify(body, 5000))).toEqual([aRace]);
  });

  test.each([
    [
      'races that are still open',
      `__shared__ unsigned s[64], t[64];
      s[T] = t[T] = T;
      unsigned sum = 0;
      for (unsigned round = 0; round < n; ++round) sum += ((volatile unsigned*)s)[63 - T];
      ${discarding(1, 't + 63 - T')}
      y[T] = sum;`,
      { within: 100, past: 3000, always: [aRace] },
    ],
    [
      'discarded loads',
      `__shared__ unsigned s[64];
      s[T] = T;
      ${discarding('n', 'y + T')}
      ${discarding(1, 's + 63 - T')}`,
      { within: 100, past: 530_000, always: [] },
    ],
    [
      'atomics that pass order on',
      `for (unsigned round = 0; round < n; ++round) {
        atomicAdd(y + 64 + T % 32, 1);
        __syncthreads();
      }
      if (T == 0) {
        y[1] = n;
        RELEASE(y, AGENT);
      } else if (T == 32) {
        while (ACQUIRE(y, AGENT) == 0) {}
        y[2] = y[1];
      }`,
      { within: 100, past: 66_000, always: [] },
    ],
  ])('of %s fails, and says that it was checked in part', async (_limit, body, sizes) => {
    expect(messagesOf(await verify(body, sizes.within))).toEqual(sizes.always);
    const report = await verify(body, sizes.past);
    expect(report.ok).toBe(false);
    expect(messagesOf(report)).toEqual([...sizes.always, inPart]);
  });
});

describe.skipIf(lacksRocm)('correct code that compiles to the same as a mistake', () => {
  const counting = (count) => `
    __shared__ unsigned count;
    if (T == 0) count = 0;
    __syncthreads();
    atomicAdd(&count, 1);
    y[T] = ${count};`;
  const copying = (members) => `
    struct Record { ${members} };
    __shared__ Record records[64];
    records[T].key = T;
    records[T].value = n;
    __syncthreads();
    __builtin_memcpy(y + 4 * T, &records[63 - T], 16);`;

  const binaryOf = async (body) => {
    const options = { targets: [amd.target], contracts: [contract], flags: ['-gline-tables-only'] };
    return { binary: (await compileBundle(sourceOf(body), options)).bytes };
  };

  test.each([
    [
      'an atomic load of shared memory in a binary',
      binaryOf,
      counting('RELAXED_LOAD(&count, WORKGROUP)'),
      counting('count'),
    ],
    ['an atomic store in a binary', binaryOf, 'RELAXED_STORE(y + T % 32, T);', 'y[T % 32] = T;'],
    [
      'a whole word of padding',
      (body) => ({ source: sourceOf(body) }),
      copying('int key; double value;'),
      copying('int key, forgotten; double value;'),
    ],
  ])('%s is accused until its line is waived', async (_what, build, correct, faulty) => {
    const code = await build(correct);
    const [one, other] = [await verifyCode(code, 1), await verifyCode(await build(faulty), 1)];
    const codeOf = ({ violations }) =>
      violations.flatMap(({ sites }) => sites.map((site) => [site.codeAddress, site.instruction]));
    expect(codeOf(one)).toHaveLength(2);
    expect(codeOf(one)).toEqual(codeOf(other));

    const [{ rule, sites }] = one.violations;
    const waived = await verifyCode(code, 1, { ignore: [`${rule}@${sites[0].source}`] });
    expect(waived.ok, formatReport(waived)).toBe(true);
  });
});

test.skipIf(lacksRocm)('atomic built-ins compile in verify however they are written', async () => {
  const report = await verify(
    `
    #define load(place) ::__atomic_load_n(place, __ATOMIC_RELAXED)
    #define traced
    static_assert(noexcept(load(y)));
    struct Pair { unsigned first, second; };
    alignas(8) __shared__ Pair shared;
    alignas(8) Pair own{load(y), n};
    if (T == 0) __atomic_store(&shared, &own, __ATOMIC_RELAXED);
    __syncthreads();
    y[1 + T] = shared.second;`,
    1,
  );
  expect(report.ok, formatReport(report)).toBe(true);
});
