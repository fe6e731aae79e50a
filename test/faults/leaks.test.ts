import { platforms } from '../support/platforms.js';
import { describeScenarios } from '../support/scenarios.js';

// A sanitizer replaces malloc, and with it the count that these scenarios read.
const isSanitized = process.env.ASAN_OPTIONS !== undefined;

for (const platform of platforms) {
  await describeScenarios('test/faults/scenarios/leaks.js', {
    ...platform,
    isMissing: platform.isMissing || isSanitized,
  });
}
