import { defineContract } from 'kernelpact';

export const saxpySource = `
  extern "C" __global__ void saxpy(float a, const float* x, float* y, unsigned n) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
  }`;

export const saxpyDefinition = {
  entry: 'saxpy',
  args: [
    { name: 'a', type: 'f32' },
    { name: 'x', type: 'f32', access: 'read', length: 'n' },
    { name: 'y', type: 'f32', access: 'readwrite', length: 'n' },
    { name: 'n', type: 'u32' },
  ],
  block: [256],
  grid: ['cdiv(n, 256)'],
};

export const saxpyContract = defineContract(saxpyDefinition);

/** With x = [1, 2, 3] and y zeroed. */
export async function prepareSaxpy(device) {
  const kernel = await device.compile(saxpySource, saxpyContract);
  const x = await device.upload(Float32Array.of(1, 2, 3));
  const y = device.alloc('f32', 3);
  await device.synchronize();
  return { kernel, x, y, args: { a: 2, x, y, n: 3 } };
}
