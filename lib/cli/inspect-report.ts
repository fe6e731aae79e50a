// What `kernelpact inspect` does. It is loaded only when that command runs.
import { kernelsOf } from '../artifact/choose-kernel.js';
import { bestMatches, plainName } from '../artifact/kernel-names.js';
import { listOf } from '../artifact/messages.js';
import type { Artifact, Image } from '../artifact/model.js';
import { readArtifact } from '../artifact/read-artifact.js';
import { KernelpactError } from '../errors.js';
import type { InspectOptions } from './inspect.js';
import { formatImages } from './inspect-table.js';

export async function inspect(file: string, options: InspectOptions): Promise<void> {
  const artifact = await readArtifact(file, { insts: options.insts });
  if (artifact.programs) {
    withTarget(artifact.images, options.target);
    const { describeNpuArtifact } = await import('./inspect-npu.js');
    return console.log(describeNpuArtifact(artifact, options));
  }
  const images = withKernel(withTarget(artifact.images, options.target), options.kernel);
  if (options.draft) console.log(toJson(await draft(file, artifact, images)));
  else if (options.json)
    console.log(toJson({ format: artifact.format, images: images.map(summarise) }));
  else console.log(formatImages(artifact, images));
}

function toJson(value: object): string {
  return JSON.stringify(value, undefined, 2);
}

function summarise({ target, kernels }: Image): object {
  return {
    target,
    kernels: kernels.map(({ name, kernargBytes, waveSize, sharedBytes, args }) => ({
      name,
      kernargBytes,
      waveSize,
      sharedBytes,
      args: args.map(({ offset, size, kind }) => ({ offset, size, kind })),
    })),
  };
}

function withTarget(images: readonly Image[], wanted: string | undefined): readonly Image[] {
  if (wanted === undefined) return images;
  const found = images.filter(({ target }) => `${target}:`.startsWith(`${wanted}:`));
  if (found.length > 0) return found;
  throw misuse(
    `There is no code for ${wanted}, only for ${listOf(images.map(({ target }) => target))}.`,
  );
}

function withKernel(images: readonly Image[], wanted: string | undefined): readonly Image[] {
  if (wanted === undefined) return images;
  const all = images.flatMap(({ kernels }) => kernels);
  const found = new Set(bestMatches(wanted, all, ({ name }) => name));
  if (found.size === 0) {
    throw misuse(
      `There is no kernel ${wanted}, only ${listOf(all.map(({ name }) => plainName(name)))}.`,
    );
  }
  return images
    .map((image) => ({ ...image, kernels: image.kernels.filter((kernel) => found.has(kernel)) }))
    .filter(({ kernels }) => kernels.length > 0);
}

async function draft(file: string, artifact: Artifact, images: readonly Image[]): Promise<object> {
  const [first, ...others] = kernelsOf(images);
  if (!first) throw misuse('There is no kernel to draft a contract for.');
  if (others.some(({ kernel }) => kernel.name !== first.kernel.name)) {
    const names = listOf([first, ...others].map(({ kernel }) => kernel.name));
    throw misuse(
      `A contract is for one kernel, and there are several: ${names}.`,
      'Choose one with --kernel.',
    );
  }
  const { draftContract } = await import('../artifact/draft.js');
  const { readTritonFacts } = await import('../artifact/triton.js');
  return draftContract(artifact, [first, ...others], await readTritonFacts(file, first.kernel));
}

function misuse(message: string, remedy?: string): KernelpactError {
  return new KernelpactError('invalid-argument', message, { remedy });
}
