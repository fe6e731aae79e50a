"""CuPy's unchecked launch and its pool. Answers each name on stdin with microseconds."""

import sys
import time

import cupy
import numpy

SOURCE = """
extern "C" __global__ void saxpy(float a, const float* x, float* y, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}"""
ELEMENTS, BATCHES, LAUNCHES, ALLOCATIONS = 1024, 20, 500, 200_000

kernel = cupy.RawKernel(SOURCE, "saxpy")
x, y = (cupy.ones(ELEMENTS, dtype=cupy.float32) for _ in range(2))
arguments = (numpy.float32(2), x, y, numpy.uint32(ELEMENTS))
grid, block = (ELEMENTS // 256,), (256,)


def queue() -> float:
    total = 0.0
    for _ in range(BATCHES):
        began = time.perf_counter()
        for _ in range(LAUNCHES):
            kernel(grid, block, arguments)
        total += time.perf_counter() - began
        cupy.cuda.get_current_stream().synchronize()
    return total / (BATCHES * LAUNCHES)


def allocate() -> float:
    malloc = cupy.get_default_memory_pool().malloc
    began = time.perf_counter()
    for _ in range(ALLOCATIONS):
        malloc(4 * ELEMENTS)
    return (time.perf_counter() - began) / ALLOCATIONS


with cupy.cuda.Stream(non_blocking=True):
    for line in sys.stdin:
        print(1e6 * {"queue": queue, "allocate": allocate}[line.strip()](), flush=True)
