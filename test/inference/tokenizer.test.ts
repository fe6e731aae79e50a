// The texts are those of reference/code_points.py, which recorded the digests.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { openDevice } from 'kernelpact';
import { loadEncoder } from 'kernelpact/inference';
import { expect, test } from 'vitest';
import { miniLm } from './support/reference.js';

const blockSize = 0x1000;
const perText = 32;

function digestOfBlock(encoder, start) {
  const hash = createHash('sha256');
  for (let first = start; first < start + blockSize; first += perText) {
    if (first >= 0xd800 && first < 0xe000) continue;
    const words = Array.from(
      { length: perText },
      (_, at) => `a${String.fromCodePoint(first + at)}b`,
    );
    hash.update(encoder.tokenize(words.join(' ')).ids.join());
  }
  return hash.digest('hex').slice(0, 16);
}

test("each character gives the ids that Python's tokenizers gives", async () => {
  const file = new URL('reference/code-points.json', import.meta.url);
  const { digests } = JSON.parse(readFileSync(file, 'utf8'));
  await using device = await openDevice('host');
  using encoder = await loadEncoder(device, miniLm);
  const ours = Object.keys(digests).map((start) => [start, digestOfBlock(encoder, Number(start))]);
  expect(ours.length).toBeGreaterThan(48);
  expect(Object.fromEntries(ours)).toEqual(digests);
}, 300_000);
