import { testPage } from './support/page.js';

testPage('docs/executor.md', {
  // With no GPU the CPU function would run, and the kernel never.
  sim: 'gfx1151',
  examples: {
    "label: 'double'": { after: "assert.equal(report.path, 'device');" },
    'slot.prepared': {
      after: `
        for (const item of [1, 2, 3, 4]) {
          const { results } = await replaying.run([item]);
          assert.deepEqual(results, [{ status: 'fulfilled', value: 2 * item }]);
        }
        assert.equal(replaying.stats().prepared.hits, 1);`,
    },
    'trace.json': { after: 'assert.equal(batches.length, 1);' },
  },
});
