// The one test below the public API: the addon must distrust even our own TypeScript.
import { expect, test } from 'vitest';
import { runModule } from '../support/node.js';

test('forged, stale and mistyped handles throw, and never crash', async () => {
  const { status, stdout, stderr } = await runModule(`
    import fc from 'fast-check';
    import { openDevice } from 'kernelpact';
    import { native } from './dist/binding/runtime.js';
    import { prepareSaxpy } from './test/support/saxpy.js';
    const device = await openDevice('host');
    const { kernel, args } = await prepareSaxpy(device);
    const sequence = device.createSequence();
    sequence.launch(kernel, args);
    sequence.download(args.y);
    await sequence.submit();
    const event = device.stream.record();
    await event.synchronize();
    // Their finalizers would trip over handles that are released below.
    globalThis.held = [kernel, args, sequence, event];

    const handle = fc.integer({ min: 0, max: 24 });
    const odd = fc.constantFrom(-1, 0.5, NaN, 2 ** 32, 2 ** 53, 'device', true, null, {}, new Uint8Array(92));
    const values = fc.array(fc.oneof({ arbitrary: handle, weight: 5 }, odd), { minLength: 5, maxLength: 5 });
    // These would change who is called back, or are the compiler's.
    const names = Object.keys(native).filter((name) => !/listen|keepAlive|Factory|compile|rtc/i.test(name));
    const outcomes = { taken: 0, refused: 0 };
    for (const [name, list] of fc.sample(fc.tuple(fc.constantFrom(...names), values), { seed: 1, numRuns: 30000 })) {
      // Seldom, so that most calls meet live handles.
      if (name === 'release' && outcomes.refused % 40 > 0) continue;
      try {
        await native[name](...list);
        outcomes.taken++;
      } catch (error) {
        if (error.name !== 'KernelpactError') throw error;
        outcomes.refused++;
      }
    }
    console.log(JSON.stringify(outcomes));
    process.exit(0);`);
  expect(status, stderr).toBe(0);
  const { taken, refused } = JSON.parse(stdout);
  expect(taken).toBeGreaterThan(500);
  expect(refused).toBeGreaterThan(20_000);
});
