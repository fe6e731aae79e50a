// The contract of an NPU program. A proof leaves nothing to fill in: buffers are plain bytes.
import { mark } from '../draft.js';
import type { Artifact } from '../model.js';
import { digestsOf, needsOf } from './check.js';
import type { NpuProgram } from './model.js';

export function draftNpuContract(artifact: Artifact, program: NpuProgram): object {
  const needs = [...needsOf(program)].sort(([a], [b]) => a - b);
  const args = needs.map(([index, { access, bytes }], position) => {
    const start = program.buffers.find((buffer) => buffer.index === index)?.start ?? 0;
    return {
      name: `buffer${index}`,
      type: 'u8',
      access,
      length: bytes,
      ...(index !== position && { offset: 8 * index }),
      ...(access === 'write' && start > 0 && { partial: true }),
    };
  });
  const isKnown = program.proof === 'proved' || program.bindings;
  return {
    version: 1,
    entry: program.name ?? 'main',
    args: isKnown ? args : [{ name: 'buffer0', type: 'u8', access: mark, length: mark }],
    targets: [program.generation],
    columns: program.columns,
    sha256: artifact.instsDigest ? digestsOf(artifact) : artifact.digest,
  };
}
