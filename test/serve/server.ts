// A small random BERT, and `kernelpact serve` on a free loopback port.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, vi } from 'vitest';
import { safetensors } from '../support/safetensors.js';

export const width = 32;
export const positions = 64;
const tokens = ['[UNK]', '[CLS]', '[SEP]', ...'abcdefghijklmnopqrstuvwxyz0123456789'];

function randomWeights() {
  const shapes = {
    'embeddings.word_embeddings.weight': [tokens.length, width],
    'embeddings.position_embeddings.weight': [positions, width],
    'embeddings.token_type_embeddings.weight': [2, width],
  };
  const linears = ['query', 'key', 'value'].map((name) => `attention.self.${name}`);
  linears.push('attention.output.dense', 'intermediate.dense', 'output.dense');
  const inLayer = [...linears, 'attention.output.LayerNorm', 'output.LayerNorm'];
  for (const name of ['embeddings.LayerNorm', ...inLayer.map((one) => `encoder.layer.0.${one}`)]) {
    shapes[`${name}.weight`] = name.endsWith('Norm') ? [width] : [width, width];
    shapes[`${name}.bias`] = [width];
  }
  let count = 0;
  const tensors = Object.entries(shapes).map(([name, shape]) => {
    const length = shape.reduce((a, b) => a * b);
    const mean = name.endsWith('Norm.weight') ? 1 : 0;
    const data = Float32Array.from({ length }, () => mean + Math.sin(++count * count) / 8);
    return [name, { dtype: 'F32', shape, data }];
  });
  return safetensors(Object.fromEntries(tensors));
}

export const tinyBert = {
  'model.safetensors': randomWeights(),
  'config.json': {
    model_type: 'bert',
    vocab_size: tokens.length,
    max_position_embeddings: positions,
    hidden_size: width,
    intermediate_size: width,
    num_attention_heads: 1,
    num_hidden_layers: 1,
  },
  'tokenizer.json': {
    added_tokens: [],
    normalizer: null,
    decoder: null,
    pre_tokenizer: { type: 'BertPreTokenizer' },
    post_processor: { type: 'BertProcessing', cls: ['[CLS]', 1], sep: ['[SEP]', 2] },
    model: {
      type: 'WordPiece',
      unk_token: '[UNK]',
      continuing_subword_prefix: '##',
      vocab: Object.fromEntries(tokens.map((token, id) => [token, id])),
    },
  },
};

const cli = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const groups = new Set<number>();
afterAll(() => {
  for (const group of groups) process.kill(-group, 'SIGKILL');
});

export const eventually = (check) => vi.waitFor(check, { timeout: 100_000, interval: 20 });

/** In a process group of its own, which ends with the tests. */
export function launch(args: string[], env = {}) {
  const child = spawn(process.execPath, [cli, ...args], {
    env: { ...process.env, KERNELPACT_API_KEY: undefined, ...env },
    detached: true,
  });
  groups.add(child.pid);
  const run = {
    child,
    output: '',
    /** When its worker has gone too, since that holds the same pipes. */
    status: once(child, 'close').then(([code, signal]) => {
      groups.delete(child.pid);
      return code ?? signal;
    }),
  };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (text) => {
      run.output += text;
    });
  }
  return run;
}

export async function serve(model: string, flags: string[] = [], { env = {}, sim = [] } = {}) {
  const command = ['serve', model, '--port', '0', ...flags];
  const run = launch(
    sim.length > 0
      ? ['sim', ...sim, '--', process.execPath, cli, ...command]
      : [...command, '--device', 'host'],
    env,
  );
  const urlOf = () => /^Serving .* at (\S+)$/m.exec(run.output)?.[1];
  await eventually(() => expect(urlOf() ?? run.child.exitCode).not.toBeNull());
  const url = urlOf();
  if (!url) throw new Error(run.output);

  return Object.assign(run, {
    url,
    workers: () => [...run.output.matchAll(/worker (\d+) is ready/g)].map(([, pid]) => Number(pid)),
    post: (body, { headers = {}, signal = undefined } = {}) =>
      fetch(`${url}/v1/embeddings`, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...headers },
        body: typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body),
        signal,
      }),
    statusOf: async (path, headers = {}) => (await fetch(url + path, { headers })).status,
    async metric(name) {
      const lines = (await (await fetch(`${url}/metrics`)).text()).split('\n');
      return Number(lines.find((line) => line.startsWith(`kernelpact_${name} `))?.split(' ')[1]);
    },
    async [Symbol.asyncDispose]() {
      run.child.kill('SIGTERM');
      await run.status;
    },
  });
}

export const distance = (a, b) =>
  a.length === b.length ? Math.hypot(...a.map((value, index) => value - b[index])) : Infinity;
