import { openDevice } from 'kernelpact';
import { hostBaseline } from './support/baselines.js';
import { type Row, timeRatio } from './support/rows.js';
import { prepareSaxpy } from './support/saxpy.js';
import { compete, microsecondsEachAwaited } from './support/timing.js';

export async function measure(): Promise<Row[]> {
  await using device = await openDevice('host');
  using baseline = hostBaseline();
  const { kernel, args } = await prepareSaxpy(device, 16 * 2 ** 20);
  const { ours, loop } = await compete({
    ours: () =>
      microsecondsEachAwaited(50, () => {
        kernel.launch(args);
        return device.synchronize();
      }),
    loop: () => baseline.measure('saxpy'),
  });
  const what = `saxpy, 16M elements, ${device.info.computeUnits} cores / threaded C++`;
  return [timeRatio(what, ours, loop, 1.2)];
}
