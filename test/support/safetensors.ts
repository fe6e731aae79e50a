// Writes safetensors files, sharing no code with the reader.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll } from 'vitest';

export interface Tensor {
  dtype: string;
  shape: number[];
  data: ArrayBufferView;
}

export const f32 = (...values: number[]): Tensor => ({
  dtype: 'F32',
  shape: [values.length],
  data: Float32Array.from(values),
});

export function framed(header: object | string, ...data: Uint8Array[]): Buffer {
  const json = Buffer.from(typeof header === 'string' ? header : JSON.stringify(header));
  const length = new Uint8Array(BigUint64Array.of(BigInt(json.length)).buffer);
  return Buffer.concat([length, json, ...data]);
}

/** With no padding, so tensors lie at any alignment. */
export function safetensors(tensors: Record<string, Tensor>, metadata?: object): Buffer {
  let end = 0;
  const entries = Object.entries(tensors).map(([name, { dtype, shape, data }]) => {
    end += data.byteLength;
    return [name, { dtype, shape, data_offsets: [end - data.byteLength, end] }];
  });
  const bytes = Object.values(tensors).map(
    ({ data }) => new Uint8Array(data.buffer, data.byteOffset, data.byteLength),
  );
  return framed({ __metadata__: metadata, ...Object.fromEntries(entries) }, ...bytes);
}

export const contentsOf = (value: unknown): Buffer =>
  Buffer.isBuffer(value)
    ? value
    : Buffer.from(typeof value === 'string' ? value : JSON.stringify(value));

/** Gives a function that makes folders of files, which are removed after the tests. */
export function temporaryFolders() {
  const root = mkdtempSync(join(tmpdir(), 'kernelpact-models-'));
  afterAll(() => rmSync(root, { recursive: true }));
  return (files: Record<string, unknown> = {}): string => {
    const folder = mkdtempSync(join(root, 'model '));
    for (const [name, value] of Object.entries(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), contentsOf(value));
    }
    return folder;
  };
}
