import { join } from 'node:path';
import { root } from '../../support/node.js';

const node = (version: string, commonJsEntry: string, typescript: string) => ({
  version,
  folder: join(root, `.cache/node-${version}`),
  commonJsEntry,
  typePackages: [`typescript@${typescript}`, `@types/node@${Number.parseInt(version, 10)}`],
});

/** The oldest that package.json allows. It cannot `require` an ES module. */
export const oldestNode = node('20.12', 'import.cjs', '5.9');
export const ltsNode = node('26', 'require.cjs', '7.1');
export const nodes = [oldestNode, ltsNode];
