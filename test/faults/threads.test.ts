// Faults in which several threads take part.
import { hip, platforms } from '../support/platforms.js';
import { describeScenarios } from '../support/scenarios.js';

for (const file of ['lifetimes', 'workers']) {
  for (const platform of platforms) {
    await describeScenarios(`test/faults/scenarios/${file}.js`, platform);
  }
}
await describeScenarios('test/faults/scenarios/current-device.js', hip, 'hip');
