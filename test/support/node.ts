import { execFile } from 'node:child_process';
import { constants } from 'node:os';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** Runs Node in the package's folder. If a signal ends it, `status` is 128 plus its number. */
export function runNode(args: string[], env: NodeJS.ProcessEnv = {}, timeout = 100_000) {
  const options = { cwd: root, env: { ...process.env, ...env }, timeout };
  return new Promise<{ status: number | null; stdout: string; stderr: string }>((resolve) => {
    const child = execFile(process.execPath, args, options, (_, stdout, stderr) => {
      const { exitCode, signalCode } = child;
      const status = signalCode ? 128 + constants.signals[signalCode] : exitCode;
      resolve({ status, stdout, stderr });
    });
  });
}

export function runModule(script: string, flags: string[] = [], env?: NodeJS.ProcessEnv) {
  return runNode([...flags, '--input-type=module', '--eval', script], env);
}
