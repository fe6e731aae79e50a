// What the conformance suite cannot ask of every device: how the host emulates a block.
import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compile, compileBundle, openDevice } from 'kernelpact';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { buffer, failureOf, folderWith, saxpy, scalar } from './support.js';

afterEach(() => vi.unstubAllEnvs());

const clang = spawnSync('clang++-19', ['--version']).error ? undefined : 'clang++-19';

const contractOf = (entry, length, block, grid = [1], more = {}) => ({
  entry,
  args: [buffer('out', 'u32', 'readwrite', length)],
  block,
  grid,
  ...more,
});

const source = `
  #include <algorithm>
  #include <math.h>
  #include <cassert>
  #include <cstring>
  __device__ unsigned present() { return __popcll(__ballot(1)); }
  __device__ unsigned presentUnless(bool leaves) {
    if (leaves) return 0;
    return present();
  }
  __global__ void divergent(unsigned* all) {
    const unsigned lane = threadIdx.x % warpSize;
    unsigned* out = all + threadIdx.x * 8;
    if (lane % 4 == 0) out[0] = __popcll(__ballot(1));
    out[1] = present();
    if (lane % 3 == 0) out[2] = present(); else if (lane % 3 == 1) { out[2] = present(); }
    for (unsigned pass = 0; pass < lane % 5; ++pass) out[3] += present();
    #pragma unroll
    for (int pass = 0; pass < 3; ++pass) {
      out[4] += present();
      if ((lane + pass) % 2) continue;
      out[4] += 100 * present();
    }
    out[5] = presentUnless(lane >= 10);
    out[5] += 100 * (lane < 3 ? present() : 0);
    unsigned left = lane % 4;
    auto anyLeft = [&]() -> bool { return __any(left > 0); };
    do { if (left > 0) --left; ++out[6]; } while (anyLeft());
    switch (lane % 2) {
      case 0: out[7] = present(); break;
      default: out[7] = __shfl_xor(lane, 1) + 100 * __shfl_xor(lane, 2);
    }
  }

  extern __shared__ unsigned everywhere[];
  template <typename T> __device__ T* asArray() {
    extern __shared__ __align__(16) unsigned char bytes[];
    return reinterpret_cast<T*>(bytes);
  }
  __global__ void stragglers(unsigned* out) {
    static __shared__ unsigned first, grid[2][4];
    extern __shared__ unsigned pairs[][2];
    const unsigned rank = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    const unsigned block = blockIdx.y * gridDim.x + blockIdx.x;
    // In some blocks the first threads end without waiting, and in others nobody waits.
    if (rank < block * 10 || rank % 7 == 3) return;
    everywhere[rank] = block * 100 + rank;
    if (rank == 23) first = grid[1][3] = 1000;
    __syncthreads();
    out[block * 24 + rank] = asArray<unsigned>()[rank] + pairs[11][1] + first + grid[1][3];
  }

  __global__ void fails(unsigned* out) {
    __syncthreads();
    assert(out[0] == 0 || threadIdx.x != 40);
    __syncthreads();
    out[1] = std::max(2.0f, sqrt(49.0f));
  }`;

const contracts = {
  divergent: contractOf('divergent', 8 * 128, [128]),
  stragglers: contractOf('stragglers', 6 * 24, [4, 3, 2], [3, 2], { sharedBytes: 96 }),
  fails: contractOf('fails', 2, [64]),
};

/** The same program as `divergent`, in lockstep: each count is of the lanes that get there. */
function divergentReference(waveSize) {
  const lanes = Array.from({ length: waveSize }, (_, lane) => lane);
  const where = (test) => lanes.filter(test).length;
  const results = lanes.flatMap((lane) => [
    lane % 4 === 0 ? waveSize / 4 : 0,
    waveSize,
    lane % 3 === 2 ? 0 : where((other) => other % 3 === lane % 3),
    lanes.slice(0, lane % 5).reduce((sum, pass) => sum + where((other) => pass < other % 5), 0),
    3 * waveSize + 100 * (lane % 2 ? 1 : 2) * (waveSize / 2),
    (lane < 10 ? 10 : 0) + (lane < 3 ? 300 : 0),
    3,
    lane % 2 ? 100 * (lane ^ 2) : waveSize / 2,
  ]);
  return Array.from({ length: 128 / waveSize }, () => results).flat();
}

describe.each([
  { compiler: '', waveSize: 32, flags: [] },
  { compiler: '', waveSize: 64, flags: ['-O0', '-DKERNELPACT_PORTABLE_FIBERS'] },
  { compiler: clang, waveSize: 64, flags: [] },
])('%j', ({ compiler, waveSize, flags }) => {
  async function run(device, name, first = 0) {
    vi.stubEnv('KERNELPACT_CXX', compiler);
    const options = { targets: ['host'], contracts: Object.values(contracts), waveSize, flags };
    using kernel = await device.load(await compile(source, options), contracts[name]);
    using out = device.alloc('u32', contracts[name].args[0].length);
    out.view(0, 1).fill(first);
    kernel.launch({ out });
    await device.synchronize();
    return [...(await out.read())];
  }
  const testIfInstalled = test.skipIf(compiler === undefined && !process.env.CI);

  testIfInstalled('divergent lanes meet as they would in lockstep', async () => {
    await using device = await openDevice('host', { waveSize });
    expect(await run(device, 'divergent')).toEqual(divergentReference(waveSize));
  });

  testIfInstalled('a barrier does not wait for threads that have ended', async () => {
    await using device = await openDevice('host', { waveSize });
    const expected = Array.from({ length: 6 * 24 }, (_, index) => {
      const [block, rank] = [Math.floor(index / 24), index % 24];
      return rank < block * 10 || rank % 7 === 3 ? 0 : block * 200 + rank + 23 + 2000;
    });
    expect(await run(device, 'stragglers')).toEqual(expected);
  });

  testIfInstalled('a failed assertion is an error, and the process lives on', async () => {
    {
      await using device = await openDevice('host', { waveSize });
      const error = await failureOf(run(device, 'fails', 1));
      expect(error.message).toContain('the assertion out[0] == 0 || threadIdx.x != 40 failed');
    }
    await using device = await openDevice('host', { waveSize });
    expect(await run(device, 'fails')).toEqual([0, 7]);
  });
});

test('indices stay right in a grid of more than 2^31 threads', async () => {
  const last = `__global__ void last(unsigned* out, int) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= 0x800003fe) out[i - 0x800003fe] = i;
  }`;
  const contract = contractOf('last', 2, [1024], [2 ** 21 + 1]);
  contract.args.push(scalar('unused', 'i32'));
  await using device = await openDevice('host');
  using kernel = await device.compile(last, contract);
  using out = device.alloc('u32', 2);
  kernel.launch({ out, unused: 0 });
  expect([...(await out.read())]).toEqual([0x800003fe, 0x800003ff]);
});

test("unloading a module unmaps its code and its threads' stacks", async () => {
  const mappedMegabytes = () =>
    Number(readFileSync('/proc/self/status', 'utf8').match(/VmSize:\s+(\d+)/)[1]) / 1024;
  const waits =
    'inline __global__ void waits(unsigned* out) { __shared__ unsigned s; s = 1; __syncthreads(); *out = s; }';
  await using device = await openDevice('host');
  using out = device.alloc('u32', 1);
  const cycle = async () => {
    using kernel = await device.compile(waits, contractOf('waits', 1, [1024]));
    kernel.launch({ out });
    expect([...(await out.read())]).toEqual([1]);
  };
  await cycle();
  const before = mappedMegabytes();
  for (let round = 0; round < 30; round++) await cycle();
  await expect
    .poll(() => readFileSync('/proc/self/maps', 'utf8'))
    .not.toContain('kernelpact-module');
  // Each round that leaked would add 260.
  expect(mappedMegabytes() - before).toBeLessThan(2000);
});

const plainIndex = 'blockIdx.x * blockDim.x + threadIdx.x';
const indexForms = [
  [`unsigned i = ${plainIndex}`, 'unsigned', 'u32'],
  [`int i = ${plainIndex}`, 'int', 'i32'],
  [`size_t i = ${plainIndex}`, 'size_t', 'u64'],
  [`size_t i = (size_t)${plainIndex}`, 'size_t', 'u64'],
  ['auto i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x', 'int64_t', 'i64'],
  ['long long i = threadIdx.x + blockIdx.x * (long long)blockDim.x', 'int', 'i32'],
];

describe.skipIf(process.arch !== 'x64').each(indexForms)('saxpy with %s', (index, cpp, type) => {
  const source = `__global__ void saxpy(float a, const float* x, float* y, ${cpp} n) {
    ${index};
    if (i < n) y[i] = a * x[i] + y[i];
  }`;
  const contract = { ...saxpy, args: saxpy.args.with(3, scalar('n', type)) };

  test('reaches each element below n, and no other', async () => {
    const [n, length] = [1003, 1100];
    await using device = await openDevice('host');
    using kernel = await device.compile(source, contract);
    using x = await device.upload(Float32Array.from({ length }, (_, i) => i));
    using y = device.alloc('f32', length);
    kernel.launch({ a: 2, x, y, n });
    expect(await y.read()).toEqual(Float32Array.from({ length }, (_, i) => (i < n ? 2 * i : 0)));
  });

  async function disassembly(compiler) {
    vi.stubEnv('KERNELPACT_CXX', compiler);
    const options = { targets: ['host'], contracts: [contract], flags: ['-mavx2', '-mfma'] };
    const { bytes } = await compileBundle(source, options);
    const path = join(folderWith(), 'saxpy.so');
    writeFileSync(path, bytes.subarray(Buffer.from(bytes).indexOf('\x7fELF')));
    return execFileSync('objdump', ['-d', '--no-show-raw-insn', path]).toString();
  }
  const unmaskedLoop = /vfmadd...ps.*ymm(.*\n){1,4}.*vmovups +%ymm/;

  test('is vectorised by GCC with no masks', async () => {
    const code = await disassembly('g++');
    expect(code).toMatch(unmaskedLoop);
    expect(code).not.toMatch(/maskmov|gather/);
  });

  test.skipIf(!clang && !process.env.CI)(
    'has a vector loop with no masks under Clang',
    async () => {
      expect(await disassembly(clang)).toMatch(unmaskedLoop);
    },
  );
});
