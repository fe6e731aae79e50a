// Only compiled. A line that is expected to fail and does not is an error too.
import { type Contract, type DeviceBuffer, defineContract, openDevice } from 'kernelpact';

const contract = defineContract({
  entry: 'k',
  args: [
    { name: 'a', type: 'f32' },
    { name: 'seed', type: 'u64' },
    { name: 'x', type: 'f16', access: 'read', length: 'n' },
    { name: 'bias', type: 'f32', access: 'read', length: 1, optional: true },
    { name: 'n', type: 'u32', value: '2 * rows' },
    {
      name: 'window',
      fields: [
        { name: 'step', type: 'u8' },
        { name: 'data', type: 'i32', access: 'write', length: 'step' },
      ],
    },
  ],
  params: [{ name: 'rows', type: 'u32' }],
  block: [1],
  grid: [1],
});

const device = await openDevice();
const kernel = await device.compile('', contract);
const x = await device.upload(new Uint16Array(2), { type: 'f16' });
const bias = await device.upload(Float32Array.of(1));
const window = { step: 1, data: device.alloc('i32', 1) };
const good = { a: 1, seed: 2n, x, window, rows: 1 };

kernel.launch(good);
kernel.launch({ ...good, seed: 2, bias });
// @ts-expect-error a wrong name
kernel.launch({ ...good, alpha: 1 });
// @ts-expect-error a missing argument
kernel.launch({ seed: 2n, x, window, rows: 1 });
// @ts-expect-error a missing param
kernel.launch({ a: 1, seed: 2n, x, window });
// @ts-expect-error a computed scalar
kernel.launch({ ...good, n: 2 });
// @ts-expect-error the same array class, but another element type
kernel.launch({ ...good, x: device.alloc('bf16', 2) });
// @ts-expect-error raw bits that were not declared to be f16
kernel.launch({ ...good, x: await device.upload(new Uint16Array(2)) });
// @ts-expect-error an array for a buffer
kernel.launch({ ...good, bias: Float32Array.of(1) });
// @ts-expect-error a bigint for a float
kernel.launch({ ...good, a: 1n });
// @ts-expect-error a wrong element type inside a struct
kernel.launch({ ...good, window: { step: 1, data: bias } });

const step = device.createSequence().launch(kernel, good);
step.update({ a: 2, window: { step: 2 } });
// @ts-expect-error an update is typed like a launch
step.update({ x: bias });

export const floats: Float32Array = await bias.read();
export const anyBuffer: DeviceBuffer = bias;
// @ts-expect-error f32 is not read as integers
export const integers: Int32Array = await bias.read();
// @ts-expect-error nor written from them
await bias.write(new Int32Array(1));
// @ts-expect-error nor copied to them
bias.copyTo(window.data);

declare const fromFile: Contract;
(await device.compile('', fromFile)).launch({ anything: 1 });
