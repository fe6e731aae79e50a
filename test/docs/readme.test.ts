import { testPage } from './support/page.js';

testPage('README.md', {
  examples: { 'npm start': { notRun: 'It builds the checkout and runs these tests.' } },
});
