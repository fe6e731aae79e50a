import { createHash } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { readArtifact } from 'kernelpact';
import { describe, expect, test } from 'vitest';
import { runModule } from '../support/node.js';
import { check } from './support/check.js';
import { bundle, compressed, entryId, padded, patched, zstdFarCopy } from './support/containers.js';
import {
  assemble,
  compile,
  compileBundle,
  embed,
  lacksLlvm,
  pointer,
  readelf,
  referenceKernels,
  save,
  summary,
  value,
} from './support/toolchain.js';

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
const targetsOf = async (file) => (await readArtifact(file)).images.map(({ target }) => target);
const imageOf = async (file) => (await readArtifact(file)).images[0];

describe.skipIf(lacksLlvm)('code objects', () => {
  test.each([
    ['gfx1151', 5],
    ['gfx90a:xnack+', 4],
    ['gfx942:sramecc+:xnack-', 5],
    ['gfx1201', 6],
    ['gfx11-generic', 6],
  ])('%s, version %i, reads as llvm-readelf reads it', async (target, version) => {
    const path = save(compile(target, `-mcode-object-version=${version}`));
    const image = await imageOf(path);
    expect(image).toMatchObject({ platform: 'amd', target, codeObjectVersion: version });
    expect(image.kernels).toHaveLength(9);
    expect(summary(image)).toEqual(referenceKernels(path));
  });

  test.each([
    [0x02f, 'gfx906:sramecc-:xnack-'],
    [0x32f, 'gfx906:sramecc+:xnack+'],
    [0x12c, 'gfx900:xnack+'],
    [0x02a, 'gfx803'],
  ])('version 3 has one bit for each feature: flags %i are %s', async (flags, target) => {
    // LLVM 19 no longer writes version 3, which differs from 4 only in the header.
    const version3 = patched(compile('gfx906', '-mcode-object-version=4'), 8, 1);
    expect(await imageOf(patched(version3, 48, flags, 4))).toMatchObject({
      target,
      codeObjectVersion: 3,
    });
  });

  test('every processor that llvm-readelf can name gets the same name', async () => {
    const wave64 = compile('gfx906');
    const paths = Array.from({ length: 64 }, (_, index) =>
      save(patched(wave64, 48, 0x20 + index, 4)),
    );
    const names = [...readelf('-h', ...paths).matchAll(/Flags: +\w+(?:, (gfx[\w-]+))?/g)].map(
      (match) => match[1],
    );
    expect(names.filter(Boolean).length).toBeGreaterThan(45);
    for (const [index, name] of names.entries()) {
      if (name) expect(await targetsOf(paths[index])).toEqual([name]);
    }
    expect(await targetsOf(patched(wave64, 48, 0xee))).toEqual(['unknown-0xee']);
  });

  test('a future processor takes its name from the metadata', async () => {
    const future = patched(compile(), 48, 0xee);
    future.write('gfx1751', future.indexOf('gfx1151'));
    expect(await targetsOf(future)).toEqual(['gfx1751']);
    await expect(check(future, undefined, 'gfx1751')).resolves.toBeDefined();
  });

  test('names, access, limits and globals are kept', async () => {
    const { kernels, globals } = await imageOf(compile('gfx1151', '-fhip-kernel-arg-name'));
    expect(kernels.find(({ name }) => name === 'reverse')).toMatchObject({
      maxThreads: 128,
      args: [
        { name: 'in', access: 'read' },
        { name: 'out', access: 'write' },
      ],
    });
    expect(globals.toSorted((a, b) => a.bytes - b.bytes)).toEqual([
      { name: 'lastCounter', bytes: 8 },
      { name: 'counters', bytes: 16 },
    ]);
  });

  test('stripped, debug and unoptimised builds are read', async () => {
    for (const flags of [['-Xoffload-linker', '--strip-all'], ['-g'], ['-O0']]) {
      const path = save(compile('gfx1151', ...flags));
      expect(summary(await imageOf(path))).toEqual(referenceKernels(path));
    }
  });

  test('the notes of assembled kernels are merged, and their oddities noted', async () => {
    const { target, kernels } = await imageOf(
      assemble([
        { name: 'first', group_segment_fixed_size: 1024 },
        { name: 'second', sharedInDescriptor: 512 },
        { name: 'third', kernarg_segment_size: 8, args: [pointer('x', 0), value('pad', 8)] },
      ]),
    );
    expect(target).toBe('gfx1151');
    expect(kernels).toMatchObject([
      {
        sharedBytes: 1024,
        oddities: ['shared memory: 1024 bytes in the metadata, 0 in the descriptor'],
      },
      { sharedBytes: 512 },
      { kernargBytes: 8, oddities: ['arguments end at byte 12 of a declared 8'] },
    ]);
  });

  test('an unlinked object can be inspected but not loaded', async () => {
    const artifact = await readArtifact(assemble([{ name: 'saxpy' }], '-c'));
    expect(artifact.images[0].kernels[0].name).toBe('saxpy');
    await expect(check(artifact)).rejects.toThrow(/not linked/);
  });
});

describe.skipIf(lacksLlvm)('containers', () => {
  const targets = ['gfx1151', 'gfx90a:xnack-'];
  const plain = () => compileBundle(targets);
  const zstd = () => compileBundle(targets, '--offload-compress');
  const repacked = (version, method) =>
    compressed(plain(), { version, method, ...(method === 1 && { payload: zstd().subarray(24) }) });
  const everyForm = [1, 2, 3].flatMap((version) => [
    [version, 0],
    [version, 1],
  ]);

  test("clang's bundles hold the images that it builds alone", async () => {
    const images = await Promise.all(targets.map((target) => imageOf(compile(target))));
    expect(await readArtifact(plain())).toEqual({
      format: 'bundle',
      digest: sha256(plain()),
      images,
    });
    expect(await readArtifact(zstd())).toEqual({
      format: 'compressed-bundle',
      digest: sha256(zstd()),
      images,
    });
  });

  test.each(everyForm)(
    'compressed version %i, method %i, gives the driver the bare ELF',
    async (...form) => {
      const { bytes } = await check(repacked(...form));
      expect(compile().equals(bytes)).toBe(true);
    },
  );

  // The padding keeps these two files from being taken for bombs.
  test('a large bundle may refer further back than 32 MiB', async () => {
    const { plain: content, payload } = zstdFarCopy(plain());
    expect(await targetsOf(padded(compressed(content, { method: 1, payload }), 2 ** 18))).toEqual(
      targets,
    );
  });

  test('the event loop turns while zstd is decoded', async () => {
    const { plain: content, payload } = zstdFarCopy(plain());
    // With no hash to check and its modules loaded, reading takes only a few turns of its own.
    const unhashed = patched(compressed(content, { method: 1, payload }), 16, 0, 8);
    await readArtifact(zstd());
    let isDone = false;
    const reading = readArtifact(padded(unhashed, 2 ** 18)).finally(() => {
      isDone = true;
    });
    let turns = 0;
    for (; !isDone; turns++) await nextTurn();
    await reading;
    expect(turns).toBeGreaterThan(20);
  });

  test('bundles that are unpacked at once keep their own content', async () => {
    const all = targets.map((target) => compileBundle([target], '--offload-compress'));
    const found = await Promise.all([...all, ...all].map(targetsOf));
    expect(found.flat()).toEqual([...targets, ...targets]);
  });

  test('the decoding thread holds a process open only while it works', async () => {
    const { stdout, stderr } = await runModule(`
      import { readArtifact } from 'kernelpact';
      const { format } = await readArtifact(${JSON.stringify(save(zstd()))});
      console.log(format, process.getActiveResourcesInfo().includes('MessagePort'));`);
    expect(stdout, stderr).toBe('compressed-bundle false\n');
  });

  test('a bundle is unpacked again once the collector has dropped it', async () => {
    const artifact = await readArtifact(zstd());
    await collectGarbage();
    expect(compile().equals((await check(artifact)).bytes)).toBe(true);
  });

  test.each([1, 8, 4096])(
    'bundles of every form follow each other, aligned to %i',
    async (alignment) => {
      const row = [plain(), ...everyForm.map((form) => repacked(...form)), plain()];
      const file = Buffer.concat(row.map((bytes) => padded(bytes, alignment)));
      expect(await targetsOf(file)).toEqual(row.flatMap(() => targets));
    },
  );

  test('a signature inside a payload starts no bundle', async () => {
    const decoy = Buffer.concat([padded(compile()), padded(plain()), zstd()]);
    expect(await targetsOf(bundle({ [entryId('gfx1151')]: decoy }))).toEqual(['gfx1151']);
  });

  test.each(['-shared', '-static'])(
    '.hip_fatbin is found in a host file linked with %s',
    async (flag) => {
      const file = embed(Buffer.concat([padded(plain()), zstd(), Buffer.of(0)]), flag);
      expect((await readArtifact(file)).format).toBe('fat-binary');
      expect(await targetsOf(file)).toEqual([...targets, ...targets]);
    },
  );

  test('bitcode beside machine code is reported, and host code is passed over', async () => {
    const file = bundle({
      'host-x86_64-unknown-linux--': embed(Buffer.of(0), '-c'),
      [entryId('gfx942')]: compile('gfx942', '-emit-llvm', '-c'),
      [entryId('gfx1151')]: compile(),
    });
    expect(await targetsOf(file)).toEqual(['gfx942', 'gfx1151']);
    await expect(check(file, undefined, 'gfx942')).rejects.toThrow(/gfx942 \(it is LLVM bitcode/);
  });
});

describe.skipIf(lacksLlvm)('an artifact', () => {
  test('is the same from a path, a URL, a view and a buffer, whatever the file is called', async () => {
    const path = save(compile(), 'a "name".txt');
    const expected = await readArtifact(path);
    expect(expected).toMatchObject({ format: 'code-object', digest: sha256(compile()) });
    const view = Buffer.concat([Buffer.of(1, 2, 3), compile()]).subarray(3);
    for (const file of [pathToFileURL(path), view, new Uint8Array(compile()).buffer]) {
      expect(await readArtifact(file)).toEqual(expected);
    }
  });

  test('cannot be changed, through itself, its input or what it gave out', async () => {
    const input = compile();
    const reading = readArtifact(input);
    input.fill(0);
    const artifact = await reading;
    expect(() => Object.assign(artifact.images[0].kernels[0].args[0], { size: 1 })).toThrow(
      TypeError,
    );
    expect(() => artifact.images.pop()).toThrow(TypeError);
    (await check(artifact)).bytes.fill(0);
    expect(compile().equals((await check(artifact)).bytes)).toBe(true);
  });

  test('cannot be forged', async () => {
    const copy = structuredClone(await readArtifact(compile()));
    await expect(check(copy)).rejects.toMatchObject({ code: 'invalid-argument' });
  });

  test('of a small file outlives the file', async () => {
    const path = save(compile());
    const artifact = await readArtifact(path);
    rmSync(path);
    expect(compile().equals((await check(artifact)).bytes)).toBe(true);
  });

  test('of a large file gives the checked bytes or none', async () => {
    const [first, last] = [compileBundle(['gfx942']), compileBundle(['gfx1151'])];
    const content = Buffer.concat([
      padded(first, 17 * 2 ** 20 - 5000),
      padded(last, 2 ** 20),
      first,
    ]);
    const path = save(content);
    const [before, after, gone] = await Promise.all([1, 2, 3].map(() => readArtifact(path)));
    expect(before.digest).toBe(sha256(content));
    expect(compile().equals((await check(before)).bytes)).toBe(true);

    const inImage = content.indexOf(compile()) + 4000;
    writeFileSync(path, patched(content, inImage, content[inImage] ^ 1));
    await expect(check(after)).rejects.toThrow(/has changed since it was first read/);
    rmSync(path);
    await expect(check(gone)).rejects.toMatchObject({ code: 'unreadable-file' });
  });
});

async function collectGarbage() {
  setFlagsFromString('--expose-gc');
  await new Promise(setImmediate);
  runInNewContext('gc')();
}
