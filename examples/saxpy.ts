import { defineContract, openDevice } from 'kernelpact';

const source = `
  #include <hip/hip_runtime.h>

  __global__ void saxpy(float a, const float* x, float* y, unsigned n) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = a * x[i] + y[i];
  }`;

const saxpy = defineContract({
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

await using device = await openDevice('auto');
using kernel = await device.compile(source, saxpy);
using x = await device.upload(Float32Array.of(1, 2, 3));
using y = device.alloc('f32', 3); // zeroed
kernel.launch({ a: 2, x, y, n: 3 }); // throws ContractError, or queues the kernel
console.log(await y.read()); // Float32Array [2, 4, 6]
