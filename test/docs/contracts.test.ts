import { saxpyFiles } from './support/fixtures.js';
import { testPage } from './support/page.js';

testPage('docs/contracts.md', {
  files: saxpyFiles,
  examples: {
    'kernelpact run': { after: 'test "$(tail -c 12 y.npy | od -An -f | xargs)" = "2 4 6"' },
  },
});
