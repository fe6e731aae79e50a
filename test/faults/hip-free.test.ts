// With several GPUs, hipHostFree can free a second allocation, so pinned memory must do without it.
import { expect, test } from 'vitest';
import { hip, loneHip } from '../support/platforms.js';
import { describeScenarios } from '../support/scenarios.js';

for (const platform of [hip, loneHip]) {
  await describeScenarios('test/faults/scenarios/address-reuse.js', platform, 'slowFree');
}

test.skipIf(hip.isMissing)('if HIP registers no pages, the error names what works', async () => {
  const script = `
    import { openDevice } from 'kernelpact';
    const tell = ({ code, remedy }) => console.log(code, remedy);
    await openDevice('gpu:0').then(() => console.log('opened'), tell);`;
  const env = { KERNELPACT_SIMULATOR_NO_REGISTRATION: '1' };
  const openOn = (platform) => platform.run(['--input-type=module', '-e', script], env);
  expect((await openOn(hip)).stdout).toMatch(/^out-of-memory .*HIP_VISIBLE_DEVICES to one GPU/);
  expect((await openOn(loneHip)).stdout).toBe('opened\n');
});
