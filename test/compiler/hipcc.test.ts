// `npm run test:hipcc` unpacks a hipcc and names it in KERNELPACT_HIPCC. Without one these skip.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { compile, compileBundle, defineContract } from 'kernelpact';
import { createVerifier } from 'kernelpact/testing';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { kernelpact, simulating } from '../verify/support.js';
import { buffer, contractOf, failureOf, folderWith, saxpy, saxpySource } from './support.js';

const lacksHipcc = !process.env.KERNELPACT_HIPCC;
const hipcc = { compiler: 'hipcc', targets: ['gfx942'] };

test('without hipcc, the error says how to get it', async () => {
  vi.stubEnv('KERNELPACT_HIPCC', '/absent/hipcc');
  const error = await failureOf(compile('', hipcc)).finally(vi.unstubAllEnvs);
  expect(error).toMatchObject({
    code: 'no-compiler',
    remedy: expect.stringContaining('KERNELPACT_HIPCC'),
  });
});

// Debian's package of rocWMMA lacks most of its headers.
const hasRocwmma =
  !lacksHipcc &&
  (await compile('#if !__has_include(<rocwmma/internal/types.hpp>)\n#error\n#endif', hipcc).then(
    () => true,
    () => false,
  ));

describe.skipIf(lacksHipcc)('a whole file', () => {
  const source = readFileSync(new URL('whole-file.hip', import.meta.url), 'utf8');
  const tile = (name, type, access) => ({ name, type, access, shape: [16, 16] });
  const [sum, multiply, widen] = [
    ['sum<128>', 128, buffer('x', 'i32', 'read', 128), buffer('total', 'i32', 'write')],
    [
      'tiles::multiply',
      64,
      tile('a', 'f16', 'read'),
      tile('b', 'f16', 'read'),
      tile('c', 'f32', 'write'),
    ],
    ['widen', 8, buffer('x', 'f8e4m3fnuz', 'read', 8), buffer('y', 'f32', 'write', 8)],
  ].map(([entry, threads, ...args]) =>
    defineContract({ entry, args, block: [threads], grid: [1] }),
  );
  const code = {
    source,
    compiler: 'hipcc',
    defines: { SCALE: 3, WITH_ROCWMMA: hasRocwmma },
    contracts: [sum, widen, ...(hasRocwmma ? [multiply] : [])],
  };
  const verifier = createVerifier({ sim: 'gfx942' });
  afterAll(() => verifier.dispose());

  const product = ({ a, b }) =>
    a.map((_, at) =>
      a
        .subarray(at & ~15, (at | 15) + 1)
        .reduce((total, value, k) => total + value * b[16 * k + (at & 15)], 0),
    );
  test.for([
    ['hipCUB and cooperative groups', sum, ({ x }) => ({ total: [3 * x.reduce((a, b) => a + b)] })],
    ['rocWMMA', multiply, (args) => ({ c: product(args) })],
    ['hip_fp8.h', widen, ({ x }) => ({ y: x })],
  ])('computes with %s', { timeout: 200_000 }, async ([, contract, reference], { skip }) => {
    skip(!code.contracts.includes(contract));
    expect(await verifier.verify(code, contract, { reference })).toMatchObject({
      ok: true,
      violations: [],
    });
  });

  test("has its atomic loads told from plain ones, beside the host's atomics", async () => {
    const source = `
      #include <hip/hip_runtime.h>
      #include <atomic>
      #include <future>
      std::atomic<double> total;
      std::atomic<int*> latest;
      int main() { total = total + std::async([] { return latest.load() ? 1 : 2; }).get(); latest = nullptr; }
      template <bool IsAtomic> __global__ void peek(int* y) {
        __shared__ int count;
        if (threadIdx.x == 0) count = 0;
        __syncthreads();
        atomicAdd(&count, 1);
        y[threadIdx.x] = (IsAtomic ? __atomic_load_n(&count, __ATOMIC_RELAXED) : count) > 0;
      }`;
    const contracts = [true, false].map((isAtomic) => ({
      entry: `peek<${isAtomic}>`,
      args: [buffer('y', 'i32', 'write', 128)],
      block: [128],
      grid: [1],
    }));
    const rulesOf = async (contract) => {
      const report = await verifier.verify({ source, compiler: 'hipcc', contracts }, contract);
      return report.violations.map(({ rule }) => rule);
    };
    expect([await rulesOf(contracts[0]), await rulesOf(contracts[1])]).toEqual([[], ['race']]);
  }, 200_000);
});

describe.skipIf(lacksHipcc)('hipcc', () => {
  const withSaxpy = { ...hipcc, contracts: [saxpy] };

  test('has its own images in the cache, and their types are checked', async () => {
    const outcomeOf = async (options) => (await compileBundle(saxpySource, options)).targets[0];
    await outcomeOf({ ...withSaxpy, compiler: 'hiprtc' });
    expect(await outcomeOf(withSaxpy)).toMatchObject({ cache: 'miss', warnings: '' });
    expect(await outcomeOf(withSaxpy)).toMatchObject({ cache: 'memory' });
    const wrong = { ...saxpy, args: saxpy.args.with(0, { name: 'a', type: 'i32' }) };
    const error = await failureOf(compile(saxpySource, { ...hipcc, contracts: [wrong] }));
    expect(error.violations).toMatchObject([{ rule: 'type', arg: 'a', actual: 'float' }]);
  });

  test.each([
    ['absent', ''],
    ['helper', '__device__ void helper() {}'],
  ])('refuses the entry %s', async (entry, source) => {
    const error = await failureOf(compile(source, { ...hipcc, contracts: [contractOf(entry)] }));
    expect(error.violations).toMatchObject([{ rule: 'entry' }]);
  });

  test("reports a mistake at the source's own line", async () => {
    const { message } = await failureOf(compile('\n__global__ void k() { absent(); }', hipcc));
    expect(message).toMatch(/^Cannot compile kernel\.hip for gfx942\.\nkernel\.hip:2:23: error/);
    expect(message).not.toMatch(/unit\.c|failed to execute/);
  });

  test('gives no folder or flag to a shell', async () => {
    const odd = `a b'"$(touch ran)\`touch ran\`\\`;
    const folder = folderWith({ [`${odd}/one.h`]: 'constexpr int one = 1;' });
    const source = `#include "one.h"\nstatic_assert(one == 1 && sizeof TEXT == 15);`;
    const flags = ['-DTEXT="$(echo a; b) \\\\"'];
    await compile(source, { ...hipcc, includeDirs: [join(folder, odd)], flags });
  });

  test('builds for run, with a header beside the file', async () => {
    const cwd = folderWith({
      'saxpy.cpp': '#include "saxpy.h"\nint main() { saxpy<<<1, 1>>>(0, 0, 0, 0); }',
      'saxpy.h': `#include <hip/hip_runtime.h>\n${saxpySource}`,
      'c.json': JSON.stringify(saxpy),
    });
    const values = ['a=2', 'n=2', 'x=1,2', 'y=5,5'].flatMap((arg) => ['--arg', arg]);
    const args = [
      'run',
      'saxpy.cpp',
      '--contract',
      'c.json',
      '--compiler',
      'hipcc',
      '--out',
      'y=y.bin',
    ];
    const { status, stderr } = await kernelpact(...simulating('gfx1151'), ...args, ...values, {
      cwd,
    });
    expect(status, stderr).toBe(0);
    const saved = new Uint8Array(readFileSync(join(cwd, 'y.bin')));
    expect([...new Float32Array(saved.buffer)]).toEqual([7, 9]);
  });
});
