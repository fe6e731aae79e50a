// Compiled by types.test.ts, never run. Each marked line must fail to compile.
import { type Device, type DeviceBuffer, elementwise } from 'kernelpact';

declare const device: Device;
declare const x: DeviceBuffer<'f16'>;
declare const out: DeviceBuffer<'f32'>;

const { source, contract } = elementwise({
  inputs: { x: 'f16' },
  scalars: { a: 'f32' },
  output: 'f32',
  expression: 'a * x',
});
const kernel = await device.compile(source, contract);
kernel.launch({ x, a: 2, out, n: 1 });
// @ts-expect-error: the wrong element type
kernel.launch({ x: out, a: 2, out, n: 1 });
// @ts-expect-error: a scalar is missing
kernel.launch({ x, out, n: 1 });
// @ts-expect-error: an unknown name
kernel.launch({ x, a: 2, b: 3, out, n: 1 });

const iota = elementwise({ output: 'f32', expression: 'i' });
const generator = await device.compile(iota.source, iota.contract);
generator.launch({ out, n: 1 });
// @ts-expect-error: the wrong element type
generator.launch({ out: x, n: 1 });
