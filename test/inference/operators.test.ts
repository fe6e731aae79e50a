import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { listDevices, openDevice } from 'kernelpact';
import { loadOperators } from 'kernelpact/inference';
import { afterAll, describe, expect, test } from 'vitest';
import { temporaryFolders } from '../support/safetensors.js';
import { lacksRocm, runSimulated } from '../support/simulator.js';

const script = fileURLToPath(new URL('support/check-operators.js', import.meta.url));
const newFolder = temporaryFolders();
const hasGpu = (await listDevices()).some(({ kind }) => kind === 'gpu');

/** Rounding a result to f16 moves it by up to 2^-11 of its size. */
const tolerances = { f32: 1e-5, f16: 1e-3 };

function expectFormulas(output, type) {
  const { results, entries } = JSON.parse(output);
  const limitOf = (operator) => (operator === 'cast' ? 0 : tolerances[type]);
  expect(results.filter(({ operator, error }) => !(error <= limitOf(operator)))).toEqual([]);
  expect(new Set(results.map(({ operator }) => operator)).size).toBe(7);
  return entries;
}

async function runScript(args, env = {}) {
  const options = { env: { ...process.env, ...env } };
  return (await promisify(execFile)(process.execPath, [script, ...args], options)).stdout;
}

describe('every operator gives what its formula does', () => {
  const flags = readFileSync('/proc/cpuinfo', 'latin1');
  const builds = {
    [process.arch]: true,
    avx2: / avx2 /.test(flags),
    avx512: / avx512f /.test(flags),
  };
  for (const [build, runsHere] of Object.entries(builds)) {
    test.runIf(runsHere)(
      `in the host's ${build} build, with no compiler and no cache`,
      async () => {
        const home = newFolder();
        const bare = {
          PATH: home,
          HOME: home,
          XDG_CACHE_HOME: home,
          KERNELPACT_CXX: '/nonexistent',
        };
        expectFormulas(
          await runScript(['host', 'f32'], { ...bare, KERNELPACT_HOST_KERNELS: build }),
          'f32',
        );
      },
    );
  }

  test.skipIf(lacksRocm).each([
    ['gfx1151', 'f16', true],
    ['gfx942', 'f16', true],
    ['gfx1151', 'f32', false],
  ])('on a simulated %s in %s', async (target, type, usesMatrixUnits) => {
    const ran = await runSimulated({ target }, [process.execPath, script, 'gpu', type]);
    expect(ran).toMatchObject({ status: 0, stderr: '' });
    expect(expectFormulas(ran.stdout, type).includes('attentionOnUnits<32>')).toBe(usesMatrixUnits);
  });

  test.runIf(hasGpu).each(['f16', 'f32'])("on this machine's GPU in %s", async (type) => {
    expectFormulas(await runScript(['gpu', type]), type);
  });
});

describe('calls', async () => {
  const device = await openDevice('host');
  const operators = await loadOperators(device);
  afterAll(() => device.dispose());
  const f32 = (length) => device.alloc('f32', length);
  const product = () => ({ x: f32(6), weight: f32(12), out: f32(8), m: 2, n: 4, k: 3 });
  const violating = (rule, arg) =>
    expect.objectContaining({ violations: [expect.objectContaining({ rule, arg })] });

  test('are recorded into a sequence, and run at each submit', async () => {
    const x = await device.upload(Float32Array.of(1, 2));
    const weight = await device.upload(Float32Array.of(10, 100));
    const out = f32(1);
    using sequence = device.createSequence();
    operators.matmul({ x, weight, residual: out, out, m: 1, n: 1, k: 2 }, { sequence });
    expect([...(await out.read())]).toEqual([0]);
    await sequence.submit();
    await sequence.submit();
    expect([...(await out.read())]).toEqual([420]);
  });

  test('go through the contract', () => {
    const args = product();
    const call = (changes) => () => operators.matmul({ ...args, ...changes });
    expect(call({ out: f32(7) })).toThrow(violating('extent', 'out'));
    expect(call({ x: device.alloc('f16', 6) })).toThrow(violating('type', 'x'));
    expect(call({ out: args.weight })).toThrow(/\[alias\]/);
    expect(call({ bais: f32(4) })).toThrow(violating('unknown', 'bais'));
  });

  test('name what else is wrong', async () => {
    expect(() => operators.matmul({ ...product(), activation: 'swish' })).toThrow(
      /activation: .*gelu/,
    );
    expect(() => operators.softmax()).toThrow(/args: expected an object/);
    expect(() => operators.cast({ x: f32(1), out: f32(1), length: 1 })).toThrow(/different types/);
    expect(() => operators.matmul(product(), { sequence: {} })).toThrow(/expected a sequence/);
    await expect(loadOperators(device, { type: 'f16' })).rejects.toMatchObject({
      code: 'unsupported',
    });
    await expect(loadOperators('host')).rejects.toThrow(/device: expected a device/);
  });
});
