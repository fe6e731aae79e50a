import { type Device, defineContract } from 'kernelpact';

// The same figures stand in the baselines.
export const smallElements = 1024;
export const launchesPerBatch = 500;
export const kernelsPerGraph = 100;
export const transferBytes = 256 * 2 ** 20;

export const saxpySource = `
  extern "C" __global__ void saxpy(float a, const float* x, float* y, unsigned n) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
  }`;

export const saxpyContract = defineContract({
  entry: 'saxpy',
  args: [
    { name: 'a', type: 'f32' },
    { name: 'x', type: 'f32', access: 'read', length: 'n' },
    { name: 'y', type: 'f32', access: 'readwrite', length: 'n' },
    { name: 'n', type: 'u32' },
  ],
  block: [256],
  grid: ['cdiv(n, 256)'],
});

export async function prepareSaxpy(device: Device, n = smallElements) {
  const kernel = await device.compile(saxpySource, saxpyContract);
  const [x, y] = [device.alloc('f32', n), device.alloc('f32', n)];
  x.fill(1);
  await device.synchronize();
  return { kernel, args: { a: 2, x, y, n } };
}
