import { testPage } from './support/page.js';

testPage('docs/devices.md');
