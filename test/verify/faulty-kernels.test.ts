import { createVerifier, formatReport, type Verifier } from 'kernelpact/testing';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { lacksRocm } from '../support/simulator.js';
import { accessMistakes } from './faulty/accesses.js';
import { prologue } from './faulty/kernel.js';
import { resultMistakes } from './faulty/results.js';

const kernels = [...accessMistakes, ...resultMistakes];
const contractOf = ({ code, contract }, isWrong) => ({
  entry: `${/\w+/.exec(code)}<${isWrong}>`,
  ...contract,
});
const code = {
  source: prologue + kernels.map((kernel) => `KERNEL ${kernel.code}`).join('\n'),
  contracts: kernels.flatMap((kernel) => [contractOf(kernel, true), contractOf(kernel, false)]),
};

for (const [target, waveSize] of [
  [{ sim: 'gfx942' }, 64],
  [{ sim: 'gfx1151' }, 32],
  [{ device: 'host', waveSize: 64 }, 64],
]) {
  describe.skipIf(target.sim && lacksRocm)(`on ${target.sim ?? target.device}`, () => {
    let verifier: Verifier;
    beforeAll(() => {
      verifier = createVerifier(target);
    });
    afterAll(() => verifier.dispose());

    // The host launches each case twice, and waits longer for each.
    const cases = target.sim ? undefined : 12;
    const verify = (kernel, isWrong) =>
      verifier.verify(code, contractOf(kernel, isWrong), { cases, ...kernel.options });
    const showing = kernels
      .filter((kernel) => (kernel.waveSize ?? waveSize) === waveSize)
      .filter((kernel) => target.sim || !kernel.hiddenOnHost);

    test.each(kernels)('passes the twin of: $mistake', async (kernel) => {
      const report = await verify(kernel, false);
      expect(report.ok, formatReport(report)).toBe(true);
      expect(report.launches).toBeGreaterThan(1);
    });

    test.each(showing)('catches: $mistake', async (kernel) => {
      const report = await verify(kernel, true);
      const { rule, arg } = report.violations[0] ?? {};
      expect(report.ok).toBe(false);
      // Guards may see a stray write and miss the read before it, and so name another argument.
      if (target.sim) expect({ rule, arg }, formatReport(report)).toEqual(kernel.finds);
      else expect(rule, formatReport(report)).toBe(kernel.ruleOnHost ?? kernel.finds.rule);
    });
  });
}
