import { platforms } from '../support/platforms.js';
import { describeScenarios } from '../support/scenarios.js';

for (const file of ['arrays', 'getters', 'handles']) {
  for (const platform of platforms) {
    await describeScenarios(`test/faults/scenarios/${file}.js`, platform);
  }
}
