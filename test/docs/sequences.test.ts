import { saxpySource } from '../support/saxpy.js';
import { givenSaxpy } from './support/fixtures.js';
import { testPage } from './support/page.js';

testPage('docs/sequences.md', {
  given: `${givenSaxpy}
    import { openDevice } from 'kernelpact';
    await using device = await openDevice('host');
    using kernel = await device.compile(${JSON.stringify(saxpySource)}, saxpy);
    const [input, n] = [Float32Array.of(1, 2, 3), 3];
    const [x, y] = [device.alloc('f32', n), device.alloc('f32', n)];`,
  examples: { createSequence: { after: 'assert.deepEqual([...result.data], [5, 10, 15]);' } },
});
