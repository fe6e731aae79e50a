// `kernelpact serve` under 200 clients, a third of which hang up. The load goes only to a server
// that this file starts on loopback, and ends after a set time or count.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { loadavg } from 'node:os';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { atMost, type Row } from './support/rows.js';
import { median } from './support/timing.js';
import type { LoopDelays } from './support/watch-event-loop.js';

const {
  KERNELPACT_BENCH_MODEL: model = 'sentence-transformers/all-MiniLM-L6-v2',
  KERNELPACT_BENCH_DEVICE: device = 'auto',
  KERNELPACT_BENCH_SECONDS: seconds = '120',
} = process.env;

const clients = 200;
const maxRequests = 2_000_000;
/** Milliseconds after which an answer counts as lost. */
const patience = 60_000;
const cli = fileURLToPath(new URL('cli/main.js', import.meta.resolve('kernelpact')));

const words = 'river kernel bread winter ship music doctor stone city horse letter'.split(' ');
const texts = Array.from({ length: 64 }, (_, text) => {
  const wordAt = (index: number) => words[(text * (index + 1) + index ** 2) % words.length];
  return `${text} ${Array.from({ length: 2 + (text % 23) }, (_, index) => wordAt(index)).join(' ')}`;
});

const watcher = new URL('support/watch-event-loop.js', import.meta.url).href;

interface Tally {
  sent: number;
  hungUp: number;
  wrong: number;
  lost: number;
  readonly latencies: number[];
}

const agent = new Agent({ keepAlive: true });

async function embed(url: string, input: string[], signal?: AbortSignal): Promise<number[][]> {
  const headers = { 'content-type': 'application/json' };
  const sending = request(`${url}/v1/embeddings`, { method: 'POST', agent, headers, signal });
  sending.on('error', () => {}).setTimeout(patience, () => sending.destroy());
  const [response] = await once(sending.end(JSON.stringify({ input })), 'response');
  const answer = (await json(response)) as { data: { embedding: number[] }[] };
  if (response.statusCode !== 200) throw new Error(JSON.stringify(answer));
  return answer.data.map(({ embedding }) => embedding);
}

function isSame(vector: number[] = [], expected: number[] = []): boolean {
  const dot = (a: number[], b: number[]) => a.reduce((sum, x, i) => sum + x * (b[i] as number), 0);
  const cosine = dot(vector, expected) / Math.sqrt(dot(vector, vector) * dot(expected, expected));
  return vector.length === expected.length && cosine > 0.9999;
}

async function runClient(url: string, id: number, alone: number[][], tally: Tally, end: number) {
  for (let round = 0; performance.now() < end && tally.sent < maxRequests; round++) {
    const picks = Array.from(
      { length: 1 + ((id + round) % 3) },
      (_, i) => (id + 7 * round + i) % 64,
    );
    const input = picks.map((pick) => texts[pick] as string);
    // Anywhere in a request's usual life.
    const hangUpAfter = Math.ceil(Math.random() * (tally.latencies.at(-1) ?? 100));
    const signal = id % 3 === 0 ? AbortSignal.timeout(hangUpAfter) : undefined;
    const start = performance.now();
    tally.sent++;
    try {
      const vectors = await embed(url, input, signal);
      if (!signal) tally.latencies.push(performance.now() - start);
      const isRight = picks.every((pick, index) => isSame(vectors[index], alone[pick]));
      if (!isRight || vectors.length !== picks.length) tally.wrong++;
    } catch (error) {
      if (signal?.aborted) tally.hungUp++;
      else if (tally.lost++ === 0) console.log(`The first lost answer: ${error}`);
    }
  }
}

async function readMetrics(url: string): Promise<(name: string) => number> {
  const lines = (await (await fetch(`${url}/metrics`)).text()).split('\n');
  return (name) => Number(lines.find((line) => line.startsWith(`${name} `))?.split(' ')[1]);
}

/** The last quarter against the second, since heaps take the first to reach their size. */
function growthRow(what: string, samples: number[]): Row {
  const quarter = Math.floor(samples.length / 4);
  const [early, late] = [
    median(samples.slice(quarter, 2 * quarter)),
    median(samples.slice(-quarter)),
  ];
  return atMost(
    `growth of ${what}, from ${Math.round(early / 2 ** 20)} MiB`,
    late / early,
    1.1,
    'times',
  );
}

async function applyLoad(url: string, markTime: () => void): Promise<Row[]> {
  const alone: number[][] = [];
  for (const text of texts) alone.push(...(await embed(url, [text])));
  const tally: Tally = { sent: 0, hungUp: 0, wrong: 0, lost: 0, latencies: [] };
  const start = performance.now();
  const end = start + 1000 * Number(seconds);
  markTime();
  const running = Array.from({ length: clients }, (_, id) => runClient(url, id, alone, tally, end));
  const samples: ((name: string) => number)[] = [];
  while (performance.now() < end && tally.sent < maxRequests) {
    samples.push(await readMetrics(url));
    await setTimeout(1000);
  }
  await Promise.all(running);
  markTime();

  const { sent, hungUp, wrong, lost, latencies } = tally;
  const rate = (1000 * (sent - hungUp - lost)) / (performance.now() - start);
  console.log(`${sent} requests, ${hungUp} hung up; ${Math.round(rate)} answers a second`);
  console.log(
    `Median latency ${median(latencies)?.toFixed(1)} ms; load ${loadavg()[0]?.toFixed(1)}`,
  );
  await setTimeout(1000);
  const last = await readMetrics(url);
  const queued = last('kernelpact_queued_texts');
  const cpu = 'process_cpu_seconds_total';
  const cpuEach = (1000 * (last(cpu) - (samples[0]?.(cpu) ?? 0))) / sent;
  console.log(
    `Batches held ${(last('kernelpact_batch_texts_sum') / last('kernelpact_batch_texts_count')).toFixed(1)} texts on average`,
  );
  console.log(`The server's process took ${cpuEach.toFixed(2)} ms of CPU for each request`);
  const history = (name: string) => samples.map((read) => read(name));
  return [
    atMost('wrong answers', wrong, 0, 'requests'),
    atMost('lost answers', lost, 0, 'requests'),
    atMost('left in the queue', queued, 0, 'texts'),
    growthRow("the server's memory", history('process_resident_memory_bytes')),
    growthRow("the worker's memory", history('kernelpact_worker_resident_bytes')),
    growthRow('device memory', history('kernelpact_device_reserved_bytes')),
  ];
}

export async function measure(): Promise<Row[]> {
  const command = [cli, 'serve', model, '--device', device, '--port', '0'];
  const server = spawn(process.execPath, ['--import', watcher, ...command], {
    env: { ...process.env, KERNELPACT_API_KEY: undefined },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(server, 'exit');
  const lines = createInterface(server.stdout)[Symbol.asyncIterator]();
  try {
    const { value: announcement = '' } = await lines.next();
    const url = /http:\/\/127\.0\.0\.1:\d+$/.exec(announcement)?.[0];
    if (!url) throw new Error('The server did not start');
    console.log(announcement);
    const rows = await applyLoad(url, () => server.kill('SIGUSR2'));
    const { delay, ownWork }: LoopDelays = JSON.parse((await lines.next()).value);
    return [
      atMost("the server's event-loop delay at p99", delay, 20, 'ms'),
      atMost("the same in its thread's CPU time", ownWork, 20, 'ms'),
      ...rows,
    ];
  } finally {
    agent.destroy();
    server.kill('SIGTERM');
    await exited;
  }
}
