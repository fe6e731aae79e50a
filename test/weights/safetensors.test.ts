import { appendFileSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { decodeFloats, encodeFloats, openDevice } from 'kernelpact';
import { openWeights } from 'kernelpact/inference';
import { afterAll, describe, expect, test } from 'vitest';
import { f32, framed, safetensors, temporaryFolders } from '../support/safetensors.js';

const device = await openDevice('host');
afterAll(() => device.dispose());
const folderOf = temporaryFolders();
const open = (files) => openWeights(folderOf(files));
const openOne = (tensors) => open({ 'model.safetensors': safetensors(tensors) });
const bytesOf = (array) => Buffer.from(array.buffer, array.byteOffset, array.byteLength);

async function read(weights, name, type = 'f32') {
  const length = weights.tensors.get(name).shape.reduce((a, b) => a * b, 1);
  using buffer = device.alloc(type, length);
  await weights.readInto(name, buffer);
  return await buffer.read();
}

describe('reading', () => {
  test('unaligned, scalar, empty and integer tensors, listed by name', async () => {
    const weights = await openOne({
      mask: { dtype: 'BOOL', shape: [1], data: Uint8Array.of(1) },
      'größe "a"': f32(1.5, -2),
      constructor: { ...f32(7), shape: [] },
      empty: { ...f32(), shape: [3, 0] },
      ids: { dtype: 'I64', shape: [1, 2], data: BigInt64Array.of(-1n, 2n ** 60n) },
    });
    expect([...weights.tensors.keys()].join()).toBe('constructor,empty,größe "a",ids,mask');
    expect(weights.tensors.get('ids')).toEqual({ type: 'i64', shape: [1, 2] });
    expect([...(await read(weights, 'größe "a"'))]).toEqual([1.5, -2]);
    expect([...(await read(weights, 'constructor'))]).toEqual([7]);
    expect([...(await read(weights, 'empty'))]).toEqual([]);
    expect([...(await read(weights, 'ids', 'i64'))]).toEqual([-1n, 2n ** 60n]);
  });

  test('into a view leaves its neighbours alone, and a wrong buffer is refused', async () => {
    const weights = await openOne({ 'bert.w': f32(1, 2) });
    using buffer = device.alloc('f32', 4);
    await weights.readInto('bert.w', buffer.view(1, 2));
    await expect(weights.readInto('bert.w', buffer)).rejects.toThrow(/2 elements.* has 4/);
    await expect(weights.readInto('w', buffer)).rejects.toThrow(/It has "bert.w"/);
    await expect(weights.readInto('bert.w', new Float32Array(2))).rejects.toThrow(/a buffer/);
    await expect(read(weights, 'bert.w', 'i32')).rejects.toMatchObject({ code: 'unsupported' });
    expect([...(await buffer.read())]).toEqual([0, 1, 2, 0]);
  });

  test('many pieces at once, with progress and cancellation', async () => {
    const data = new Float32Array(5_000_001).map((_, index) => index);
    const weights = await openOne({ w: { dtype: 'F32', shape: [data.length], data } });
    using buffer = device.alloc('f32', data.length);
    const controller = new AbortController();
    const options = { signal: controller.signal, onProgress: () => controller.abort() };
    await expect(weights.readInto('w', buffer, options)).rejects.toMatchObject({ code: 'aborted' });

    const progress = [];
    const [, ...others] = await Promise.all([
      weights.readInto('w', buffer, { onProgress: (step) => progress.push(step) }),
      read(weights, 'w'),
      read(weights, 'w'),
    ]);
    for (const got of [await buffer.read(), ...others]) {
      expect(bytesOf(got).equals(bytesOf(data))).toBe(true);
    }
    expect(progress.length).toBeGreaterThan(1);
    expect(progress.at(-1)).toEqual({ bytes: data.byteLength, totalBytes: data.byteLength });
  });

  test('a tensor that lies beyond 4 GiB', async () => {
    const gap = 5 * 2 ** 30 + 1;
    const start = framed({
      hole: { dtype: 'U8', shape: [gap], data_offsets: [0, gap] },
      last: { dtype: 'F32', shape: [2], data_offsets: [gap, gap + 8] },
    });
    const path = join(folderOf({ 'big.safetensors': start }), 'big.safetensors');
    truncateSync(path, start.length + gap);
    appendFileSync(path, bytesOf(Float32Array.of(3, 4)));
    expect([...(await read(await openWeights(path), 'last'))]).toEqual([3, 4]);
  });

  test('a file that was replaced after it was opened is refused', async () => {
    const folder = folderOf({ 'model.safetensors': safetensors({ w: f32(1) }) });
    const weights = await openWeights(folder);
    writeFileSync(join(folder, 'model.safetensors'), safetensors({ v: f32(2), w: f32(3) }));
    await expect(read(weights, 'w')).rejects.toThrow(/has changed/);
  });
});

describe('conversion', () => {
  const allBits = Uint16Array.from({ length: 2 ** 16 }, (_, bits) => bits);
  const tensorOf = (type, data) => ({ dtype: type.toUpperCase(), shape: [data.length], data });
  const convert = async (from, data, to) =>
    read(await openOne({ w: tensorOf(from, data) }), 'w', to);
  const firstDifference = (a, b) => a.findIndex((value, index) => !Object.is(value, b[index]));
  const fits = (type) => (value) =>
    !Number.isFinite(value) || Number.isFinite(decodeFloats(type, encodeFloats(type, [value]))[0]);

  test.each([
    ['f16', 'bf16'],
    ['bf16', 'f16'],
  ])('of every %s value, to f32 and to %s', async (from, to) => {
    const values = decodeFloats(from, allBits);
    expect(firstDifference(await convert(from, allBits, 'f32'), values)).toBe(-1);
    const small = allBits.filter((bits) => fits(to)(values[bits]));
    const expected = encodeFloats(to, decodeFloats(from, small));
    expect(firstDifference(await convert(from, small, to), expected)).toBe(-1);
  });

  test.each(['f16', 'bf16'])('of f32 at and beside every tie of %s', async (type) => {
    const exact = decodeFloats(type, allBits);
    const ties = new Uint32Array(exact.map((value, i) => value / 2 + exact[i + 1] / 2).buffer);
    const near = Uint32Array.from([...ties].flatMap((bits) => [bits - 1, bits, bits + 1]));
    const values = Float32Array.from([...new Float32Array(near.buffer), ...exact, 1e-30, 65519.9]);
    const small = values.filter(fits(type));
    expect(firstDifference(await convert('f32', small, type), encodeFloats(type, small))).toBe(-1);
  });

  test('refuses to turn a finite weight into infinity', async () => {
    const toHalf = convert('f32', Float32Array.of(1, -65520), 'f16');
    await expect(toHalf).rejects.toThrow(/Element 1 of "w" is -65520.*too large for f16/);
    await expect(convert('f32', Float32Array.of(3.4e38), 'bf16')).rejects.toThrow(/too large/);
  });
});

describe('a bad file', () => {
  const good = safetensors({ w: f32(1, 2) });
  const entry = (from, to, more = {}) => ({
    dtype: 'U8',
    shape: [Math.abs(to - from)],
    data_offsets: [from, to],
    ...more,
  });
  const four = new Uint8Array(4);
  const same = JSON.stringify(entry(0, 4));

  test('is named as cut off, wherever it ends', async () => {
    for (let length = 0; length < good.length; length++) {
      const opening = open({ 'model.safetensors': good.subarray(0, length) });
      await expect(opening).rejects.toThrow(/model.safetensors: the file is cut off/);
    }
  });

  test.each([
    [
      /Git LFS pointer.*git lfs pull/s,
      'version https://git-lfs.github.com/spec/v1\noid sha256:0\n',
    ],
    [/web page/, '<!DOCTYPE html><html></html>'],
    [/zip archive/, 'PK\x03\x04 and so on'],
    [/not valid JSON/, framed('{"a":')],
    [/"a" stands twice/, framed(`{"a":${same},"\\u0061" :${same}}`, four)],
    [/unknown type "F33"/, framed({ a: entry(0, 4, { dtype: 'F33' }) }, four)],
    [/shape/, framed({ a: entry(0, 4, { shape: [-2, -2] }) }, four)],
    [/takes 16 bytes, but has 4/, framed({ a: entry(0, 4, { dtype: 'F32' }) }, four)],
    [/before its start/, framed({ a: entry(4, 0) }, four)],
    [/overlaps/, framed({ a: entry(0, 3), b: entry(2, 4) }, four)],
    [/in no tensor/, framed({ a: entry(1, 4) }, four)],
    [/bytes follow/, Buffer.concat([good, good])],
  ])('is refused with %s', async (message, contents) => {
    await expect(open({ 'model.safetensors': contents })).rejects.toThrow(message);
  });
});

describe('shards', () => {
  const [one, two] = ['model-00001-of-00002.safetensors', 'model-00002-of-00002.safetensors'];
  const shards = { [one]: safetensors({ a: f32(1) }), [two]: safetensors({ b: f32(2) }) };
  const indexOf = (weight_map, metadata = {}) => ({
    'model.safetensors.index.json': { metadata, weight_map },
  });
  const index = indexOf({ a: one, b: two });

  test.each([
    ['an index', index],
    ['no index', {}],
    ['an index of 11 MB', indexOf({ a: one, b: two }, { note: 'x'.repeat(11e6) })],
    ['a stray file', { ...index, 'consolidated.safetensors': safetensors({ b: f32(9) }) }],
    ['an equal duplicate', { ...index, [one]: safetensors({ a: f32(1), b: f32(2) }) }],
  ])('load with %s', async (_, more) => {
    const weights = await open({ ...shards, ...more });
    expect([...(await read(weights, 'a')), ...(await read(weights, 'b'))]).toEqual([1, 2]);
  });

  test.each([
    [/00002-of-00002.safetensors is missing/, { ...index, [one]: shards[one] }],
    [/00001-of-00002.safetensors is missing/, { [two]: shards[two] }],
    [/index is stale.*"c"/, { ...shards, ...indexOf({ a: one, c: two }) }],
    [/not a file in the model's folder/, { ...shards, ...indexOf({ a: `../${one}` }) }],
    [
      /"b" is also in.*differ/,
      { ...shards, ...index, [one]: safetensors({ a: f32(1), b: f32(3) }) },
    ],
    [/00002.safetensors: the file is cut off/, { ...shards, [two]: shards[two].subarray(0, -1) }],
    [/no safetensors file/, { 'pytorch_model.bin': '' }],
  ])('are refused up front with %s', async (message, files) => {
    await expect(open(files)).rejects.toThrow(message);
  });
});

test('tied weights come from the metadata or the config', async () => {
  const tensors = { 'model.embed_tokens.weight': f32(5) };
  const model = { 'model.safetensors': safetensors(tensors) };
  const config = { architectures: ['LlamaForCausalLM'] };
  const recorded = safetensors(tensors, { 'lm_head.weight': 'model.embed_tokens.weight' });
  for (const files of [{ ...model, 'config.json': config }, { 'model.safetensors': recorded }]) {
    const weights = await open(files);
    expect(weights.tensors.get('lm_head.weight').tiedTo).toBe('model.embed_tokens.weight');
    expect([...(await read(weights, 'lm_head.weight'))]).toEqual([5]);
  }
  const untied = await open({ ...model, 'config.json': { ...config, tie_word_embeddings: false } });
  expect(untied.tensors.has('lm_head.weight')).toBe(false);
});
