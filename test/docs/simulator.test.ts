import { saxpySource } from '../support/saxpy.js';
import { lacksRocm } from '../support/simulator.js';
import { givenSaxpy } from './support/fixtures.js';
import { testPage } from './support/page.js';

testPage('docs/simulator.md', {
  sim: 'gfx1151',
  given: `${givenSaxpy}
    import { openDevice } from 'kernelpact';
    await using device = await openDevice('gpu');
    using kernel = await device.compile(${JSON.stringify(saxpySource)}, saxpy);
    const [a, n] = [2, 3];
    using x = await device.upload(Float32Array.of(1, 2, 3));
    using y = device.alloc('f32', n);
    await device.synchronize();`,
  files: {
    'package.json':
      '{ "type": "module", "scripts": { "test": "kernelpact doctor --require gfx1151 --allow-simulated" } }',
  },
  examples: {
    micromamba: { notRun: 'It downloads ROCm, which `npm test` has done for these tests.' },
    '-- npm test': { sim: undefined, skip: lacksRocm },
    'gpu.pause()': { after: 'assert.deepEqual([...(await y.read())], [2, 4, 6]);' },
  },
});
