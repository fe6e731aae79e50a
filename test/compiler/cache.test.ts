import {
  chmodSync,
  copyFileSync,
  readdirSync,
  readFileSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { compile, compileBundle, compileCacheStats } from 'kernelpact';
import { afterEach, expect, test, vi } from 'vitest';
import { failureOf, folderWith, runScript } from './support.js';

afterEach(() => vi.unstubAllEnvs());

let made = 0;
/** A source that no cache has seen. It has no kernel, which makes it quick to compile. */
const fresh = () => `__device__ int variable${made++};`;

async function outcome(source, options = {}) {
  return (await compileBundle(source, { targets: ['host'], ...options })).targets[0].cache;
}

/** What the caches do for each source in a new process, whose memory holds nothing. */
function outcomesElsewhere(sources, env) {
  return runScript(
    `import { compileBundle, readArtifact } from 'kernelpact';
    const outcomes = [];
    for (const source of ${JSON.stringify(sources)}) {
      const { bytes, targets } = await compileBundle(source, { targets: ['host'] });
      const [{ name }] = (await readArtifact(bytes)).images[0].globals;
      outcomes.push(source.includes(name + ';') ? targets[0].cache : 'the wrong image');
    }
    console.log(JSON.stringify(outcomes));`,
    env,
  );
}

function emptyCache() {
  const folder = folderWith();
  vi.stubEnv('KERNELPACT_CACHE_DIR', folder);
  return () => readdirSync(folder).map((name) => join(folder, name));
}

test('a compile is found in memory, then on disk, and the counts say so', async () => {
  const [source, before] = [fresh(), compileCacheStats()];
  expect([await outcome(source), await outcome(source, { fileName: 'other' })]).toEqual([
    'miss',
    'memory',
  ]);
  expect(compileCacheStats()).toEqual({
    ...before,
    misses: before.misses + 1,
    memoryHits: before.memoryHits + 1,
  });
  expect(outcomesElsewhere([source, source])).toEqual(['disk', 'memory']);
  expect(await outcome(source, { cache: false })).toBe('miss');
});

test("changing the result's bytes does not change the cache", async () => {
  const source = fresh();
  const { digest } = await compile(source, { targets: ['host'] });
  (await compileBundle(source, { targets: ['host'] })).bytes.fill(0);
  expect((await compile(source, { targets: ['host'] })).digest).toBe(digest);
});

test('every option that affects the code is in the key', async () => {
  const source = fresh();
  const variants = [
    {},
    { defines: { A: 1 } },
    { defines: { A: 2 } },
    { flags: ['-O1'] },
    { waveSize: 64 },
    { cpu: 'portable' },
  ];
  const outcomes = await Promise.all(variants.map((options) => outcome(source, options)));
  expect(outcomes).toEqual(variants.map(() => 'miss'));
  expect(await outcome(source, { flags: { amd: ['-O1'] } })).toBe('memory');
});

test("so is the compiler's version", () => {
  const script = '#!/bin/sh\n[ "$1" = --version ] && echo "$RELEASE"\nexec c++ "$@"\n';
  const compiler = join(folderWith({ cxx: script }), 'cxx');
  chmodSync(compiler, 0o755);
  const source = fresh();
  const under = (RELEASE) => outcomesElsewhere([source], { KERNELPACT_CXX: compiler, RELEASE });
  expect(['1', '2', '1'].flatMap(under)).toEqual(['miss', 'miss', 'disk']);
});

test('so are included files, however deep, and those that come to shadow them', async () => {
  const first = folderWith();
  const second = folderWith({
    'outer.h': '#pragma once\n# /* here */ include \\\n "sub/inner.h"\n',
    'sub/inner.h': '#include "../outer.h"\n#define SIZE 1\n',
  });
  const source = '#include <outer.h>\n__device__ char sized[SIZE];';
  const size = async () => {
    const { images } = await compile(source, { targets: ['host'], includeDirs: [first, second] });
    return images[0].globals[0].bytes;
  };
  expect(await size()).toBe(1);
  expect(await outcome(source, { includeDirs: [first, second] })).toBe('memory');
  writeFileSync(join(second, 'sub/inner.h'), '#define SIZE 2\n');
  expect(await size()).toBe(2);
  writeFileSync(join(first, 'outer.h'), '#define SIZE 3\n');
  expect(await size()).toBe(3);
});

test('a compile whose inputs cannot be known is never cached', async () => {
  const folder = folderWith({ 'a.h': '' });
  for (const [source, options] of [
    ['#include HEADER', { defines: { HEADER: '"a.h"' }, includeDirs: [folder] }],
    ['#include "a.h"', { flags: [`-I${folder}`] }],
  ]) {
    expect([await outcome(source, options), await outcome(source, options)]).toEqual([
      'miss',
      'miss',
    ]);
  }
});

test('concurrent requests share one compile, which outlives a caller who leaves', async () => {
  const [source, { misses }] = [fresh(), compileCacheStats()];
  const controller = new AbortController();
  const leaver = failureOf(outcome(source, { signal: controller.signal }));
  const stayers = Promise.all([outcome(source), outcome(source)]);
  await expect.poll(() => compileCacheStats().misses, { interval: 1 }).toBe(misses + 1);
  controller.abort();
  expect((await leaver).code).toBe('aborted');
  expect(await stayers).toEqual(['shared', 'shared']);
  expect(compileCacheStats().misses).toBe(misses + 1);
});

test('a damaged entry is rebuilt', async () => {
  const entries = emptyCache();
  const sources = [fresh(), fresh(), fresh(), fresh()];
  await Promise.all(sources.map((source) => outcome(source)));
  const [flipped, cut, swapped, empty] = entries();
  copyFileSync(cut, swapped);
  const bytes = readFileSync(flipped);
  bytes[bytes.length >> 1] ^= 1;
  writeFileSync(flipped, bytes);
  writeFileSync(cut, readFileSync(cut).subarray(0, -1));
  writeFileSync(empty, '');
  expect(outcomesElsewhere(sources)).toEqual(['miss', 'miss', 'miss', 'miss']);
  expect(outcomesElsewhere(sources)).toEqual(['disk', 'disk', 'disk', 'disk']);
});

test('the folder stays within its bound by dropping what was used longest ago', async () => {
  const entries = emptyCache();
  const [used, unused, last] = [fresh(), fresh(), fresh()];
  await outcome(used);
  vi.stubEnv('KERNELPACT_CACHE_BYTES', String(Math.round(2.5 * statSync(entries()[0]).size)));
  writeFileSync(join(process.env.KERNELPACT_CACHE_DIR, 'not ours'), Buffer.alloc(2 ** 20));
  expect(outcomesElsewhere([unused, used, last])).toEqual(['miss', 'disk', 'miss']);
  expect(entries()).toHaveLength(3);
  expect(outcomesElsewhere([used, last, unused])).toEqual(['disk', 'disk', 'miss']);
});

test('a home that cannot be written to costs only the disk cache', () => {
  // Permissions would not stop root.
  const env = {
    KERNELPACT_CACHE_DIR: '',
    XDG_CACHE_HOME: undefined,
    HOME: join(folderWith({ file: '' }), 'file'),
  };
  const source = fresh();
  expect(outcomesElsewhere([source, source], env)).toEqual(['miss', 'memory']);
});
