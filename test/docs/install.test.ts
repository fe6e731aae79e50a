import { testPage } from './support/page.js';

testPage('docs/install.md', {
  examples: { esbuild: { notRun: '`npm run test:package` bundles so, with the packed package.' } },
});
