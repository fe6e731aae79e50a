import { saxpySource } from '../support/saxpy.js';
import { testPage } from './support/page.js';

testPage('README.md', {
  given: `const source = ${JSON.stringify(saxpySource)};`,
  examples: { 'npm start': { notRun: 'It builds the checkout and runs these tests.' } },
});
