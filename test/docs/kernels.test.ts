import { amd, nvidia } from '../compiler/support.js';
import { givenSaxpy, saxpyFiles } from './support/fixtures.js';
import { testPage } from './support/page.js';

testPage('docs/kernels.md', {
  files: saxpyFiles,
  given: givenSaxpy,
  examples: {
    'kernelpact compile': { skip: amd.isMissing || nvidia.isMissing },
    kernelSignature: {
      after: `
        using y = device.alloc('f32', 2);
        (await device.compile(source, saxpy)).launch({ a: 3, x, y, n: 2 });
        assert.deepEqual([...(await y.read())], [3, 3]);`,
    },
    'elementwise(': {
      before: `
        import { encodeFloats } from 'kernelpact';
        const n = 2;
        using x = await device.upload(encodeFloats('f16', [1, -4]), { type: 'f16' });
        using out = device.alloc('f32', n);`,
      after: 'assert.deepEqual([...(await out.read())], [5, 0]);',
    },
  },
});
