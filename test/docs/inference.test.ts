import { testPage } from './support/page.js';

testPage('docs/inference.md', {
  examples: {
    'using slot': { after: 'assert.deepEqual(vectors, [cat]);' },
    'npm install': { notRun: 'It is a benchmark, with a baseline that is no dependency.' },
  },
});
