// all-MiniLM-L6-v2 from token ids to vectors: on the host against onnxruntime-node, and on a GPU
// against PyTorch. Neither baseline is a dependency; docs/inference.md says how to add them.
import { spawnSync } from 'node:child_process';
import { createRequire } from 'node:module';
import { availableParallelism } from 'node:os';
import { fileURLToPath } from 'node:url';
import { listDevices, openDevice } from 'kernelpact';
import { loadEncoder, resolveModel } from 'kernelpact/inference';

export interface Comparison {
  readonly texts: number;
  readonly tokens: number;
  /** The median, with the upload of the ids and the download of the vectors. */
  readonly milliseconds: number;
  readonly baselineMilliseconds?: number;
  /** Ours over the baseline's. */
  readonly ratio?: number;
  /** Of the two first vectors, which shows that both did the same work. */
  readonly cosine?: number;
}

export interface DeviceFigures {
  readonly device: string;
  readonly type: string;
  /** What it was, or why there was none. */
  readonly baseline: string;
  readonly shapes: readonly Comparison[];
}

export interface InferenceFigures {
  readonly host: DeviceFigures;
  /** Absent without a real GPU. */
  readonly gpu?: DeviceFigures;
}

interface Timed {
  readonly milliseconds: number;
  readonly vector: ArrayLike<number>;
}

interface Baseline {
  readonly name: string;
  time?(batch: number[][]): Promise<Timed>;
}

const {
  KERNELPACT_BENCH_MODEL: model = 'sentence-transformers/all-MiniLM-L6-v2',
  KERNELPACT_BENCH_ONNX: onnxFile,
  KERNELPACT_BENCH_PYTHON: python = 'python3',
} = process.env;

/** Ids of ordinary words, the same in every run. */
function batchOf(texts: number, tokens: number): number[][] {
  return Array.from({ length: texts }, (_, text) =>
    Array.from({ length: tokens }, (_, token) => 2000 + ((text * 131 + token * 37) % 1000)),
  );
}

const batches = [batchOf(1, 32), batchOf(8, 64), batchOf(64, 128)];

/** At least seven runs, and a second's worth, after a warm-up. */
async function timed(run: () => Promise<ArrayLike<number>>): Promise<Timed> {
  const vector = await run();
  const times: number[] = [];
  for (const end = performance.now() + 1000; times.length < 7 || performance.now() < end;) {
    const start = performance.now();
    await run();
    times.push(performance.now() - start);
  }
  return { milliseconds: times.sort((a, b) => a - b)[times.length >> 1] as number, vector };
}

function cosineOf(left: ArrayLike<number>, right: ArrayLike<number>): number {
  const [a, b] = [Array.from(left), Array.from(right)];
  const dot = a.reduce((sum, value, index) => sum + value * (b[index] as number), 0);
  return dot / Math.hypot(...a) / Math.hypot(...b);
}

async function onnxRuntime(): Promise<Baseline> {
  if (!onnxFile) return { name: 'none: KERNELPACT_BENCH_ONNX names no ONNX file' };
  const { InferenceSession, Tensor, env } = createRequire(import.meta.url)('onnxruntime-node');
  const threads = availableParallelism();
  return {
    name: `onnxruntime-node ${env.versions.node} with ${threads} threads`,
    async time(batch) {
      const ids = BigInt64Array.from(batch.flat(), BigInt);
      const tokens = ids.length / batch.length;
      const tensor = (data: BigInt64Array) => new Tensor('int64', data, [batch.length, tokens]);
      const inputs = {
        input_ids: tensor(ids),
        attention_mask: tensor(ids.map(() => 1n)),
        token_type_ids: tensor(ids.map(() => 0n)),
      };
      // Its threads spin between runs, so a session must not outlive its turn.
      const session = await InferenceSession.create(onnxFile, { intraOpNumThreads: threads });
      const run = async () => (await session.run(inputs)).last_hidden_state.data;
      const { milliseconds, vector: hidden } = await timed(run).finally(() => session.release());
      // The pooling is left out of its time.
      const vector = new Float64Array(hidden.length / ids.length);
      for (let at = 0; at < tokens * vector.length; at++) {
        (vector[at % vector.length] as number) += hidden[at] as number;
      }
      return { milliseconds, vector };
    },
  };
}

function pyTorch(folder: string): Baseline {
  const script = fileURLToPath(new URL('../bench/inference-torch.py', import.meta.url));
  const input = JSON.stringify({ folder, batches });
  const { status, stdout, stderr, error } = spawnSync(python, [script], { input, encoding: 'utf8' });
  if (status !== 0) return { name: `none: ${error?.message ?? stderr.trim().split('\n').at(-1)}` };
  const results: Timed[] = JSON.parse(stdout);
  return {
    name: 'PyTorch replaying a graph, without transfers',
    time: async (batch) => results[batches.indexOf(batch)] as Timed,
  };
}

async function compare(id: string, folder: string, baseline: Baseline): Promise<DeviceFigures> {
  await using device = await openDevice(id);
  using encoder = await loadEncoder(device, folder);
  const shapes: Comparison[] = [];
  for (const batch of batches) {
    const [texts, tokens] = [batch.length, batch[0]?.length as number];
    using slot = encoder.createSlot({ maxTexts: texts, maxTokens: texts * tokens });
    const { milliseconds, vector } = await timed(async () => (await slot.run(batch))[0] ?? []);
    const theirs = await baseline.time?.(batch);
    const against = theirs && {
      baselineMilliseconds: theirs.milliseconds,
      ratio: milliseconds / theirs.milliseconds,
      cosine: cosineOf(vector, theirs.vector),
    };
    shapes.push({ texts, tokens, milliseconds, ...against });
  }
  return { device: device.info.name, type: encoder.type, baseline: baseline.name, shapes };
}

export async function measure(): Promise<InferenceFigures> {
  const folder = await resolveModel(model);
  const host = await compare('host', folder, await onnxRuntime());
  const gpu = (await listDevices()).find(({ kind, simulated }) => kind === 'gpu' && !simulated);
  return gpu ? { host, gpu: await compare(gpu.id, folder, pyTorch(folder)) } : { host };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  console.dir(await measure(), { depth: null });
}
