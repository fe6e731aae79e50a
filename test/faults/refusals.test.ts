// What happens when the driver or the system says no.
import { hip, loneHip, platforms } from '../support/platforms.js';
import { describeScenarios } from '../support/scenarios.js';

for (const file of ['driver-errors', 'each-driver-call']) {
  await describeScenarios(`test/faults/scenarios/${file}.js`, hip, 'hip');
}
await describeScenarios('test/faults/scenarios/each-driver-call.js', loneHip, 'hip');
for (const platform of platforms) {
  await describeScenarios('test/faults/scenarios/each-system-call.js', platform, 'system');
}
