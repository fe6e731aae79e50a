import { describe, expect, test } from 'vitest';
import { check, saxpy } from './support/check.js';
import { bundle, entryId } from './support/containers.js';
import { assemble, compile, lacksLlvm } from './support/toolchain.js';

const bundleOf = (targets) =>
  bundle(Object.fromEntries(targets.map((id) => [entryId(id), compile(id)])));

describe.skipIf(lacksLlvm)('choosing an image', () => {
  const variants = [
    'gfx90a',
    'gfx90a:xnack+',
    'gfx90a:sramecc+:xnack+',
    'gfx11-generic',
    'gfx1151',
    'gfx9-generic',
  ];

  test.each([
    ['gfx90a:sramecc+:xnack+', 'gfx90a:sramecc+:xnack+'],
    ['gfx90a:xnack+:sramecc+', 'gfx90a:sramecc+:xnack+'],
    ['gfx90a:sramecc-:xnack+', 'gfx90a:xnack+'],
    ['gfx90a:sramecc+:xnack-', 'gfx90a'],
    ['gfx90a', 'gfx90a'],
    ['gfx1151', 'gfx1151'],
    ['gfx1100', 'gfx11-generic'],
    ['gfx906:sramecc+:xnack-', 'gfx9-generic'],
  ])('%s gets %s, in any order', async (device, target) => {
    for (const order of [variants, variants.toReversed()]) {
      const { image, bytes } = await check(bundleOf(order), saxpy, device);
      expect(image.target).toBe(target);
      expect(compile(target).equals(bytes)).toBe(true);
    }
  });

  test.each([
    ['gfx1150', ['gfx1151', 'gfx90a'], /code for gfx1150, got gfx1151, gfx90a/],
    ['gfx908:sramecc+:xnack-', ['gfx9-generic'], /got gfx9-generic/],
    ['gfx90a:sramecc+:xnack-', ['gfx90a:xnack+'], /needs xnack on and the device has it off/],
    ['gfx90a:sramecc-:xnack+', ['gfx90a:sramecc+:xnack+'], /needs sramecc on/],
    ['gfx90a', ['gfx90a:xnack+'], /the device does not report it/],
    ['gfx1799', ['gfx11-generic'], /code for gfx1799/],
  ])('%s is refused %j with the reason', async (device, targets, reason) => {
    const error = await check(bundleOf(targets), saxpy, device).catch((thrown) => thrown);
    expect(error.violations).toMatchObject([{ rule: 'target' }]);
    expect(error.message).toMatch(reason);
  });

  test('a runtime that is too old is named', async () => {
    const version6 = compile('gfx1151', '-mcode-object-version=6');
    await expect(check(version6, saxpy, 'gfx1151', '6.1.40091')).rejects.toThrow(
      /version 6 needs HIP 6.2/,
    );
    const generic = compile('gfx11-generic');
    await expect(check(generic, saxpy, 'gfx1151', '6.3.42134')).rejects.toThrow(
      /needs HIP 6.4 or later, and this is 6.3/,
    );
    await expect(check(generic, saxpy, 'gfx1151', '7.0.1')).resolves.toBeDefined();
  });

  test("the kernel is found in whichever of a library's bundles has it", async () => {
    const other = bundle({ [entryId('gfx1151')]: assemble([{ name: 'other' }]) });
    const { bytes } = await check(Buffer.concat([other, bundleOf(['gfx11-generic']), other]));
    expect(compile('gfx11-generic').equals(bytes)).toBe(true);
  });

  test.each([
    [['gfx90a'], true],
    [['sm_90', 'gfx90a:xnack-'], true],
    [['gfx90a:xnack+'], false],
    [['gfx9-generic', 'host'], false],
  ])("a contract's targets %j allow gfx90a:sramecc+:xnack-: %s", async (targets, isAllowed) => {
    const outcome = check(compile('gfx90a'), { ...saxpy, targets }, 'gfx90a:sramecc+:xnack-');
    if (isAllowed) await expect(outcome).resolves.toBeDefined();
    else
      await expect(outcome).rejects.toMatchObject({
        violations: [{ rule: 'target', arg: 'targets' }],
      });
  });

  test.each([
    ['sm_80', 'sm_86', true],
    ['sm_86', 'sm_80', false],
    ['sm_80', 'sm_90', false],
    ['compute_80', 'sm_90', true],
    ['sm_90a', 'sm_90', true],
    ['sm_100a', 'sm_103', false],
    ['gfx1151', 'sm_90', false],
  ])('%s is a target for %s: %s', async (target, device, isAllowed) => {
    const contract = { ...saxpy, targets: [target] };
    const { violations } = await check(compile(), contract, device).catch((thrown) => thrown);
    // The binary itself is AMD's, which no NVIDIA device takes.
    expect(violations.map(({ arg }) => arg)).toEqual(
      isAllowed ? ['target'] : ['target', 'targets'],
    );
  });
});
