import { hip } from '../support/platforms.js';
import { describeScenarios } from '../support/scenarios.js';

for (const file of ['hip-traps', 'waiting', 'lagging-reservations', 'random-programs', 'updates']) {
  await describeScenarios(`test/runtime/simulated/${file}.js`, hip, 'hip');
}
