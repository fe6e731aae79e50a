import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readArtifact } from 'kernelpact';
import { describe, expect, test } from 'vitest';
import { amd, folderWith, nvidia, root, runNode, saxpy, saxpySource } from './support.js';

const bundler = 'clang-offload-bundler-19';
const lacksBundler = !process.env.CI && spawnSync(bundler, ['--version']).status !== 0;

function project(files = {}) {
  const folder = folderWith({ 'k.hip': saxpySource, 'k.json': JSON.stringify(saxpy), ...files });
  const at = (name) => join(folder, name);
  const run = (args, env) => runNode(['dist/cli/main.js', 'compile', at('k.hip'), ...args], env);
  return { folder, at, run };
}

test.skipIf(amd.isMissing || nvidia.isMissing || lacksBundler)(
  "one bundle holds every platform, and Clang's own tool reads it",
  async () => {
    const { at, run } = project();
    const targets = ['gfx942:sramecc+:xnack-', 'gfx1151', 'sm_90', 'host'];
    const args = ['--target', targets.join(), '-o', at('k.co'), '--contract', at('k.json')];
    expect(run(args).stdout).toContain('gfx1151: compiled');
    expect(JSON.parse(run([...args, '--json']).stdout).targets).toEqual(
      targets.map((target) => ({ target, cache: 'disk', warnings: '' })),
    );
    const { images } = await readArtifact(at('k.co'));
    expect(images.map(({ target, kernels }) => `${target} ${kernels[0].name}`)).toEqual(
      targets.map((target) => `${target} saxpy`),
    );

    const tool = (...more) => execFileSync(bundler, ['--type=o', `--input=${at('k.co')}`, ...more]);
    const ids = tool('--list').toString().trim().split('\n');
    expect(ids).toHaveLength(4);
    for (const { target } of images) {
      const id = ids.find((id) => id.endsWith(target) || id.startsWith(target));
      tool('--unbundle', `--targets=${id.replace(/gnu-$/, 'gnu')}`, `--output=${at('one')}`);
      expect((await readArtifact(at('one'))).images[0].target).toBe(target);
    }
  },
);

test.skipIf(!existsSync(join(root, '.cache/rocm')))(
  "the command finds the package's own ROCm",
  () => {
    const { at, run } = project();
    const { status } = run(['--target', 'gfx1100', '-o', at('k.co')], { KERNELPACT_ROCM_PATH: '' });
    expect(status).toBe(0);
  },
);

test('headers beside the source, -I and -D all work', async () => {
  const { at, run } = project({
    'k.hip':
      '#include "near.h"\n#include <far.h>\n__device__ char sized[NEAR * FAR * (GIVEN) * ONE];',
    'near.h': '#define NEAR 2',
    'inc/far.h': '#define FAR 3',
  });
  run(['--target', 'host', '-o', at('k.co'), '-I', at('inc'), '-D', 'GIVEN=1==1?5:0', '-DONE']);
  expect((await readArtifact(at('k.co'))).images[0].globals).toEqual([
    { name: 'sized', bytes: 30 },
  ]);
});

test.skipIf(process.arch !== 'x64')('host code built ahead is vectorised with no AVX', () => {
  const { at, run } = project();
  run(['--target', 'host', '-o', at('k.co')]);
  const bundle = readFileSync(at('k.co'));
  writeFileSync(at('k.so'), bundle.subarray(bundle.indexOf('\x7fELF')));
  const code = execFileSync('objdump', ['-d', '--no-show-raw-insn', at('k.so')]).toString();
  expect(code).toMatch(/\tmulps/);
  expect(code).not.toMatch(/:\tv[a-z]/);
});

test.each([
  ['a syntax error', { 'k.hip': '\nnonsense' }, [], 1, /k\.hip:2:/],
  [
    'a wrong type',
    { 'k.hip': saxpySource.replace('float a', 'int a') },
    [],
    1,
    /a: expected float \(f32\), got int/,
  ],
  ['a bad contract', { 'k.json': '{}' }, [], 2, /entry/],
  ['a bad target', {}, ['--target', 'rdna3'], 2, /"rdna3" is not a target/],
  ['a bad time limit', {}, ['--timeout', 'soon'], 2, /positive number of seconds/],
])('%s leaves the old output alone', (_, files, more, expectedStatus, message) => {
  const { folder, at, run } = project({ ...files, 'k.co': 'old' });
  const { status, stderr } = run([
    '--target',
    'host',
    '-o',
    at('k.co'),
    '--contract',
    at('k.json'),
    ...more,
  ]);
  expect(stderr).toMatch(message);
  expect(status).toBe(expectedStatus);
  expect(readFileSync(at('k.co'), 'utf8')).toBe('old');
  expect(readdirSync(folder)).toHaveLength(3);
});

test('a source that gives no kernel is warned of', () => {
  const { at, run } = project({ 'k.hip': 'template <class T> __global__ void k(T*) {}' });
  expect(run(['--target', 'host', '-o', at('k.co')])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('no kernel for host'),
  });
});

test('other failures have their own exit codes', () => {
  const { at, run } = project();
  const to = (output, env) => run(['--target', 'host', '-o', at(output)], env);
  expect(to('k.hip')).toMatchObject({ status: 2, stderr: expect.stringContaining('overwrite') });
  expect(to('absent/k.co')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Cannot write'),
  });
  expect(to('k.co', { KERNELPACT_CXX: at('absent') }).status).toBe(3);
});

describe.skipIf(amd.isMissing)('a bundle for AMD', () => {
  const inspect = (...args) => JSON.parse(runNode(['dist/cli/main.js', 'inspect', ...args]).stdout);

  test('is not written if its waves are not those of the contract', () => {
    const { at, run } = project({ 'k.json': JSON.stringify({ ...saxpy, waveSize: 64 }) });
    const args = ['--target', 'gfx942,gfx1151', '--contract', at('k.json'), '-o', at('k.co')];
    expect(run(args)).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/on gfx1151:\n {2}waveSize: expected 64, got 32 .*\n.*size64/),
    });
    expect(existsSync(at('k.co'))).toBe(false);

    expect(run([...args, '--flag', '-mwavefrontsize64']).status).toBe(0);
    const { images } = inspect(at('k.co'), '--json');
    expect(images.map(({ kernels }) => kernels[0].waveSize)).toEqual([64, 64]);
  });

  test("names its targets in Clang's spelling", () => {
    const { at, run } = project();
    run(['--target', 'gfx942:xnack-:sramecc+, gfx942:sramecc+:xnack-,', '-o', at('k.co')]);
    expect(readFileSync(at('k.co'), 'latin1').match(/hipv4-[\w:+-]+/g)).toEqual([
      'hipv4-amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-',
    ]);
    expect(run(['--target', 'gfx942:xnack-:xnack+', '-o', at('k.co')]).stderr).toContain('twice');
  });

  test('and the host has one kernel under two symbols', () => {
    const { at, run } = project({ 'k.hip': saxpySource.replace('extern "C" ', '') });
    run(['--target', 'gfx1151,host', '-o', at('k.co')]);
    expect(inspect(at('k.co'), '--json', '--kernel', 'saxpy').images).toHaveLength(2);
    expect(inspect(at('k.co'), '--draft')).toMatchObject({
      entry: 'saxpy',
      targets: ['gfx1151', 'host'],
    });
  });
});
