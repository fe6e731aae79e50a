import { testPage } from './support/page.js';

testPage('docs/errors.md');
