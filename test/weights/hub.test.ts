import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { openWeights, resolveModel } from 'kernelpact/inference';
import { afterAll, afterEach, beforeEach, expect, test, vi } from 'vitest';
import { contentsOf, f32, safetensors, temporaryFolders } from '../support/safetensors.js';

const folderOf = temporaryFolders();
const [newer, older] = ['a'.repeat(40), 'b'.repeat(40)];
const commits = { main: newer, 'refs/pr/1': older, [newer]: newer, [older]: older };
const shared = {
  'config.json': { model_type: 'bert' },
  'tokenizer.json': {},
  'modules.json': [{ path: '1_Pooling', type: 'sentence_transformers.models.Pooling' }],
  '1_Pooling/config.json': { pooling_mode_cls_token: true },
  'pytorch_model.bin': 'not wanted',
  'onnx/config.json': 'not wanted',
};
const trees = {
  [newer]: { ...shared, 'model.safetensors': safetensors({ w: f32(1) }) },
  [older]: {
    ...shared,
    'model.safetensors.index.json': { weight_map: { a: 'a.safetensors', b: 'b.safetensors' } },
    'a.safetensors': safetensors({ a: f32(1) }),
    'b.safetensors': safetensors({ b: f32(2) }),
    'stray.safetensors': 'not wanted',
  },
};

function listingOf([path, value]) {
  const bytes = contentsOf(value);
  const oid = createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
  const lfs = { oid: createHash('sha256').update(bytes).digest('hex') };
  return { type: 'file', path, size: bytes.length, oid, ...(path.endsWith('tensors') && { lfs }) };
}

let hub: { status?: number; sendWeights?; downloads: string[]; authorization?: string };
const server = createServer((request, response) => {
  hub.authorization = request.headers.authorization;
  const route = /^(?:\/api\/models)?\/owner\/tiny\/(\w+)\/([^/?]+)\/?([^?]*)/.exec(request.url);
  const [, action, revision = '', path] = route ?? [];
  const commit = commits[decodeURIComponent(revision)];
  if (hub.status || !commit) return response.writeHead(hub.status ?? 404).end();
  if (action === 'revision') return response.end(JSON.stringify({ sha: commit }));
  if (action === 'tree') {
    return response.end(JSON.stringify(Object.entries(trees[commit]).map(listingOf)));
  }
  hub.downloads.push(path);
  const bytes = contentsOf(trees[commit][path]);
  if (hub.sendWeights && path.endsWith('tensors')) return hub.sendWeights(response, bytes);
  return response.end(bytes);
}).listen(0, '127.0.0.1');
await once(server, 'listening');
afterAll(() => void server.close());

let cacheDir: string;
beforeEach(() => {
  hub = { downloads: [] };
  cacheDir = folderOf();
  vi.stubEnv('HF_HOME', cacheDir);
  for (const name of ['HF_TOKEN', 'HF_TOKEN_PATH', 'HF_HUB_OFFLINE']) vi.stubEnv(name, '');
});
afterEach(() => vi.unstubAllEnvs());
const endpoint = `http://127.0.0.1:${server.address().port}`;
const get = (options = {}, id = 'owner/tiny') =>
  resolveModel(id, { endpoint, cacheDir, ...options });
const inCache = (...names) => join(cacheDir, 'models--owner--tiny', ...names);

test('only what a model needs is fetched, once, into the layout that hub clients share', async () => {
  const progress = [];
  const folder = await get({ onProgress: (step) => progress.push(step), token: 'hf_made_up' });
  expect(folder).toBe(inCache('snapshots', newer));
  expect(readFileSync(inCache('refs/main'), 'utf8')).toBe(newer);
  expect(hub.authorization).toBe('Bearer hf_made_up');
  const bytes = trees[newer]['model.safetensors'].length;
  expect(progress.at(-1)).toEqual({ file: 'model.safetensors', bytes, totalBytes: bytes });

  expect(await get()).toBe(folder);
  expect(hub.downloads.join()).toBe(
    'config.json,tokenizer.json,modules.json,1_Pooling/config.json,model.safetensors',
  );
});

test('another revision shares blobs, and its shards follow its index', async () => {
  await get();
  hub.downloads = [];
  const folder = await get({ revision: 'refs/pr/1' });
  expect(hub.downloads.join()).toBe('model.safetensors.index.json,a.safetensors,b.safetensors');
  expect([...(await openWeights(folder)).tensors.keys()]).toEqual(['a', 'b']);
  expect(await get({ revision: older, offline: true })).toBe(folder);
});

test('several loads at once agree', async () => {
  const folders = new Set(await Promise.all([get(), get(), get()]));
  expect([...folders]).toEqual([inCache('snapshots', newer)]);
  expect(readdirSync(inCache('blobs'))).toHaveLength(5);
});

test('offline, or with the hub down, the cache serves if it is whole', async () => {
  await expect(get({ offline: true })).rejects.toThrow(/offline mode is on.*does not hold it/);
  const folder = await get();
  hub.status = 503;
  expect(await get()).toBe(folder);
  vi.stubEnv('HF_HUB_OFFLINE', '1');
  expect(await get()).toBe(folder);
  rmSync(join(folder, '1_Pooling/config.json'));
  await expect(get()).rejects.toThrow(/offline mode is on.*lacks 1_Pooling\/config.json/);
});

test.each([
  [/cut off/, (response, bytes) => response.end(bytes.subarray(0, -1))],
  [/digest/, (response, bytes) => response.end(bytes.toReversed())],
  [/cut off/, (response, bytes) => response.write(bytes.subarray(9), () => response.destroy())],
  [/status 500/, (response) => response.writeHead(500).end()],
])('a download that fails with %s leaves nothing behind', async (message, sendWeights) => {
  hub.sendWeights = sendWeights;
  await expect(get()).rejects.toThrow(message);
  expect(readdirSync(inCache('blobs'))).toHaveLength(4);
  await expect(get({ offline: true, revision: newer })).rejects.toThrow(/lacks model.safetensors/);
  hub.sendWeights = undefined;
  expect((await openWeights(await get())).tensors.has('w')).toBe(true);
});

test('a download can be aborted', async () => {
  const controller = new AbortController();
  hub.sendWeights = (response) => response.write('x', () => controller.abort());
  await expect(get({ signal: controller.signal })).rejects.toMatchObject({ code: 'aborted' });
  expect(readdirSync(inCache('blobs'))).toHaveLength(4);
});

test('a folder is itself, and wrong names are explained', async () => {
  const folder = folderOf({ 'config.json': {} });
  expect(await get({}, folder)).toBe(folder);
  await expect(get({}, join(folder, 'config.json'))).rejects.toThrow(/a file, not a folder/);
  await expect(get({}, './no/such')).rejects.toThrow(/neither a folder nor/);
  await expect(get({}, 'owner/other')).rejects.toThrow(/404.*HF_TOKEN/s);
  await expect(get({ revision: '../x' })).rejects.toThrow(/revision/);
});
