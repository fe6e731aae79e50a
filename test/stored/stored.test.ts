// What users store must open in every later release. Never rebuild or edit a format's folder: when
// a format changes, add a folder with samples of the new one.
//
// format-1/affine.co was made with hiprtc 6.3.3, NVRTC 13.0 and g++ 12, on x86-64, by
//   kernelpact compile affine.hip --contract affine.contract.json \
//     --target gfx1151,gfx942,sm_90,host -o affine.co
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineContract, readArtifact, readContract } from 'kernelpact';
import { describe, expect, test } from 'vitest';
import { root, runModule } from '../support/node.js';
import { lacksRocm, runSimulatedScript } from '../support/simulator.js';

const sample = (name) => join(root, 'test/stored/format-1', name);

describe('format 1', () => {
  test.each(['affine', 'other-fields'])('%s.contract.json is read as it is', async (name) => {
    const path = sample(`${name}.contract.json`);
    expect(await readContract(path)).toEqual(JSON.parse(readFileSync(path, 'utf8')));
  });

  test("the bundle has each platform's kernel", async () => {
    const { digest, images } = await readArtifact(sample('affine.co'));
    expect(digest).toBe('38f6bf89cea2ce7f9e82cd1e07e520664bcf97a501fc8a02688b1f38670fbe8f');
    expect(images.map(({ target }) => target)).toEqual(['gfx1151', 'gfx942', 'sm_90', 'host']);
    for (const { kernels, globals } of images) {
      expect(kernels).toMatchObject([{ entries: ['stored::affine<double>'], maxThreads: 64 }]);
      expect(kernels[0].args.slice(0, 4).map(({ offset }) => offset)).toEqual([0, 16, 24, 32]);
      expect(globals).toEqual([{ name: 'bias', bytes: 4 }]);
    }
  });

  const launchOn = (selector) => `
    import { openDevice, readArtifact, readContract } from 'kernelpact';
    const device = await openDevice('${selector}');
    const kernel = await device.load(
      await readArtifact(${JSON.stringify(sample('affine.co'))}),
      await readContract(${JSON.stringify(sample('affine.contract.json'))}),
    );
    const values = await device.upload(Float32Array.of(1, 2, 3, 4, 5, 6));
    const out = device.alloc('f64', 6);
    kernel.launch({ row: { values, count: 6 }, scale: 2, out, width: 3 });
    console.log((await out.read()).join());`;
  const rightAnswer = { status: 0, stdout: '6.5,4.5,2.5,12.5,10.5,8.5\n' };

  test.skipIf(process.arch !== 'x64')('the bundle runs on the host', async () => {
    expect(await runModule(launchOn('host'))).toMatchObject(rightAnswer);
  });

  test.skipIf(lacksRocm).each(['gfx1151', 'gfx942'])('the bundle runs on %s', async (target) => {
    expect(await runSimulatedScript({ target }, launchOn('gpu'))).toMatchObject(rightAnswer);
  });
});

describe('a later format is refused for its version alone', () => {
  test('of a contract', () => {
    const later = { version: 2, entry: 'k', args: [{ name: 'x', type: 'f4' }], cluster: [2] };
    expect(() => defineContract(later)).toThrow(
      /^Invalid contract:\n {2}version: is 2, and this release reads up to 1; upgrade kernelpact$/,
    );
  });

  const refusal = {
    code: 'invalid-artifact',
    message: expect.stringMatching(/format 2, and this release reads up to 1\.\nUpgrade/),
  };

  test.each([
    ['gfx1151', 0],
    ['sm_90', 2],
  ])('of an image for %s', async (target, index) => {
    const bundle = readFileSync(sample('affine.co'));
    const record = [...bundle.toString('latin1').matchAll(/\{"version":1,"entry"/g)][index];
    bundle.write('{"version":2,"other"', record.index);
    const error = await readArtifact(bundle).catch((error) => error);
    expect(error).toMatchObject(refusal);
    expect(error.message).toContain(target);
  });

  test('of host code', async () => {
    const bundle = readFileSync(sample('affine.co'));
    // Where the sample's .kernelpact section lies.
    bundle.writeUInt32LE(2, 0xd063);
    await expect(readArtifact(bundle)).rejects.toMatchObject(refusal);
  });
});
