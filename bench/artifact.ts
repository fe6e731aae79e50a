// How long it takes to inspect Debian 12's librocrand, and how that grows with the file.
// Every figure is the median of fresh processes, so nothing is warm but the page cache.
import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export interface Cost {
  readonly fileMegabytes: number;
  /** The whole command, Node's own start included. */
  readonly milliseconds: number;
  readonly cpuMilliseconds: number;
  readonly peakMegabytes: number;
}

export interface ArtifactFigures {
  /** `node -e 0`, which every other figure includes. */
  readonly nodeAlone: Cost;
  readonly inspect: Cost;
  /** The library's bundle, repeated. */
  readonly growth: readonly Cost[];
  /** The time for each added megabyte in the last step over that in the first; 1 is linear. */
  readonly linearity: number;
}

const library = '/usr/lib/x86_64-linux-gnu/librocrand.so.1.1';
const cli = fileURLToPath(new URL('cli/main.js', import.meta.resolve('kernelpact')));
const reportUsage = `data:text/javascript,process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`;
const rounds = 7;

function median(values: number[]): number {
  return values.sort((a, b) => a - b)[values.length >> 1] as number;
}

function costOf(args: readonly string[], fileBytes: number): Cost {
  const runs = Array.from({ length: rounds }, () => {
    const start = performance.now();
    const { status, stderr } = spawnSync(process.execPath, ['--import', reportUsage, ...args], {
      stdio: ['ignore', 'ignore', 'pipe'],
      encoding: 'utf8',
    });
    const milliseconds = performance.now() - start;
    if (status !== 0) throw new Error(stderr);
    return { milliseconds, ...(JSON.parse(stderr) as NodeJS.ResourceUsage) };
  });
  return {
    fileMegabytes: fileBytes / 1e6,
    milliseconds: median(runs.map((run) => run.milliseconds)),
    cpuMilliseconds: median(runs.map((run) => (run.userCPUTime + run.systemCPUTime) / 1000)),
    peakMegabytes: median(runs.map((run) => (run.maxRSS * 1024) / 1e6)),
  };
}

function costOfInspecting(path: string): Cost {
  return costOf([cli, 'inspect', '--json', path], statSync(path).size);
}

function measureGrowth(folder: string): [Cost, Cost, Cost] {
  const section = join(folder, 'section');
  execFileSync('objcopy', ['-O', 'binary', '--only-section=.hip_fatbin', library, section]);
  const bundle = readFileSync(section);
  const costOfCopies = (copies: number) => {
    const path = join(folder, `${copies}-copies`);
    for (let copy = 0; copy < copies; copy++) appendFileSync(path, bundle);
    return costOfInspecting(path);
  };
  return [costOfCopies(2), costOfCopies(8), costOfCopies(32)];
}

function slope(from: Cost, to: Cost): number {
  return (to.milliseconds - from.milliseconds) / (to.fileMegabytes - from.fileMegabytes);
}

export async function measure(): Promise<ArtifactFigures> {
  const folder = mkdtempSync(join(tmpdir(), 'kernelpact-bench-'));
  try {
    const [nodeAlone, inspect] = [costOf(['-e', '0'], 0), costOfInspecting(library)];
    const growth = measureGrowth(folder);
    const [small, medium, large] = growth;
    return { nodeAlone, inspect, growth, linearity: slope(medium, large) / slope(small, medium) };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) console.log(await measure());
