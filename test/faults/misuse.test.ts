import { platforms } from '../support/platforms.js';
import { describeScenarios } from '../support/scenarios.js';

for (const file of ['arrays', 'getters', 'lifetimes', 'workers', 'handles']) {
  for (const platform of platforms) {
    await describeScenarios(`test/faults/scenarios/${file}.js`, platform);
  }
}
