// Only type-checked. A line that expects an error shows that the types did not decay to `any`.
import { defineContract, openDevice } from 'kernelpact';
import { loadEncoder } from 'kernelpact/inference';
import { verifyKernel } from 'kernelpact/testing';

const fill = defineContract({
  entry: 'fill',
  args: [
    { name: 'y', type: 'f32', access: 'write', length: 'n' },
    { name: 'n', type: 'u32' },
  ],
  block: [64],
  grid: ['cdiv(n, 64)'],
});

export async function use(source: string): Promise<Float32Array> {
  await using device = await openDevice('auto');
  using kernel = await device.compile(source, fill);
  using y = device.alloc('f32', 3);
  kernel.launch({ y, n: 3 });
  // @ts-expect-error: n is missing
  kernel.launch({ y });
  // @ts-expect-error: the buffer has another type
  kernel.launch({ y: device.alloc('i32', 3), n: 3 });
  // @ts-expect-error: a report is no boolean
  (await verifyKernel({ source }, fill)) satisfies boolean;
  // @ts-expect-error: texts are strings
  (await loadEncoder(device, 'model')).embed([1]);
  return y.read();
}
