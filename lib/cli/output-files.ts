import { randomUUID } from 'node:crypto';
import { realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { KernelpactError } from '../errors.js';

export async function checkKeepsInputs(output: string, inputs: readonly string[]): Promise<void> {
  const resolve = (path: string) => realpath(path).catch(() => undefined);
  const [existing, ...others] = await Promise.all([output, ...inputs].map(resolve));
  if (existing && others.includes(existing)) {
    throw new KernelpactError(
      'invalid-argument',
      `The output would overwrite the input ${output}.`,
    );
  }
}

/** A failure leaves the old file, never half of the new one. */
export async function replaceFile(
  output: string,
  bytes: Uint8Array | Iterable<Uint8Array>,
): Promise<void> {
  const path = await realpath(output).catch(() => output);
  const draft = `${path}.${randomUUID()}`;
  try {
    const existing = await stat(path).catch(() => undefined);
    // Such as /dev/null, which must not be replaced.
    if (existing && !existing.isFile()) return await writeFile(path, bytes);
    await writeFile(draft, bytes);
    await rename(draft, path);
  } catch (cause) {
    await rm(draft, { force: true }).catch(() => {});
    const reason = (cause as Error).message.replace(draft, path);
    throw new KernelpactError('invalid-argument', `Cannot write ${output}: ${reason}`, { cause });
  }
}
