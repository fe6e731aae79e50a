// Sources as people have them: written for hipcc, or saved by another system's editor.
import { compile, compileBundle, readArtifact } from 'kernelpact';
import { expect, test, vi } from 'vitest';
import { contractOf, describeEachTarget, failureOf } from './support.js';

vi.stubEnv('KERNELPACT_CXX', 'g++');

const namesIn = ({ images }) => images[0].kernels.map(({ name }) => name);

describeEachTarget('a source', (target) => {
  const options = { targets: [target] };
  const kernel = 'extern "C" __global__ void k(float* p)';

  test.each(['\r', '\r\n'])('whose lines end in %j is the same source', async (end) => {
    const lines = ['// A comment', '#define ONE \\', '1', `${kernel} { *p = ONE; }`];
    const artifact = await compile(lines.join(end), options);
    expect(namesIn(artifact)).toEqual(['k']);
    expect(artifact.digest).toBe((await compile(lines.join('\n'), options)).digest);
  });

  test('with host code is told to lose it', async () => {
    const source = `${kernel} {}\nint main() { hipMalloc(0, 0); k<<<1, 1>>>(0); }`;
    expect((await failureOf(compile(source, options))).remedy).toMatch(/device code alone/);
  });

  test.skipIf(target === 'host')(
    'with the standard library is told that there is none',
    async () => {
      const error = await failureOf(compile(`#include <iostream>\n${kernel} {}`, options));
      expect(error.remedy).toMatch(/no standard headers/);
    },
  );

  test("with a broken head gets no errors from kernelpact's own code", async () => {
    const contracts = [contractOf('k')];
    const { message } = await failureOf(
      compile('__global__ viod k(Absent a) {}', { ...options, contracts }),
    );
    expect(message).toMatch(/kernel\.hip[:(]1/);
    expect(message).not.toMatch(/kernelpact-entry|entry points/);
  });

  test('with a plain mistake gets neither advice', async () => {
    const error = await failureOf(compile(`#include "absent.h"\n${kernel} {}`, options));
    expect(error).toMatchObject({ code: 'compile-failed', remedy: undefined });
  });

  test("has Clang's vectors or is refused, and never takes them for scalars", async () => {
    const source = `
      typedef float Four __attribute__((ext_vector_type(4)));
      ${kernel} { ((Four*)p)[1] = ((Four*)p)[0]; }`;
    if (target.startsWith('gfx')) expect(namesIn(await compile(source, options))).toEqual(['k']);
    else await expect(compile(source, options)).rejects.toThrow(/ext_vector_type_needs_clang/);
  });
});

test('overloaded kernels do not keep the host from the others', async () => {
  const source = ['twin(int*)', 'twin(float*)', 'single(int*)']
    .map((head) => `__global__ void ${head} {}`)
    .join('\n');
  const { bytes, targets } = await compileBundle(source, { targets: ['host'] });
  expect(namesIn(await readArtifact(bytes))).toEqual(['single']);
  expect(targets[0].warnings).toContain('twin is overloaded');
});
