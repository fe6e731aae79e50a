import { testPage } from './support/page.js';

testPage('docs/weights.md', {
  examples: { readInto: { after: 'assert.ok((await buffer.read()).some((bits) => bits !== 0));' } },
});
