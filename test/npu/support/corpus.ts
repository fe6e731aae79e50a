// Programs that others built. docs/npu-evidence.md says how to lay out KERNELPACT_CORPUS.
import { existsSync } from 'node:fs';
import { join } from 'node:path';

const folder = process.env.KERNELPACT_CORPUS && join(process.env.KERNELPACT_CORPUS, 'npu');

export const lacksCorpus = !folder || !existsSync(folder);
export const inCorpus = (path) => path && join(folder, path);
