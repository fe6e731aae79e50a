import { compileBundle, lacksLlvm } from '../artifact/support/toolchain.js';
import { saxpyDefinition } from '../support/saxpy.js';
import { testPage } from './support/page.js';
import { writeFiles } from './support/project.js';

testPage('docs/artifacts.md', {
  skip: lacksLlvm,
  files: { 'saxpy.contract.json': JSON.stringify(saxpyDefinition) },
  prepare: (folder) =>
    writeFiles(folder, { 'kernels.co': compileBundle(['gfx1151', 'gfx90a:xnack+']) }),
  examples: {
    readArtifact: { sim: 'gfx1151' },
    '--draft': { after: `grep -q '"entry": "saxpy"' saxpy.contract.json` },
  },
});
