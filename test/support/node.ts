import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** Runs Node in the package's folder. `status` is null if a signal ended it. */
export function runNode(args: string[], env: NodeJS.ProcessEnv = {}) {
  const options = { cwd: root, env: { ...process.env, ...env }, timeout: 100_000 };
  return new Promise<{ status: number | null; stdout: string; stderr: string }>((resolve) => {
    const child = execFile(process.execPath, args, options, (_, stdout, stderr) => {
      resolve({ status: child.exitCode, stdout, stderr });
    });
  });
}

export function runModule(script: string, flags: string[] = [], env?: NodeJS.ProcessEnv) {
  return runNode([...flags, '--input-type=module', '--eval', script], env);
}
