// The source of affine.co. It uses each part of an image that kernelpact defines itself.
struct Row {
  const float* values;
  unsigned count;
};

__device__ float bias = 0.5f;

namespace stored {

// Writes scale * value + bias, with each block's values in reverse.
template <typename Out>
__global__ void __launch_bounds__(64) affine(Row row, __half scale, Out* out, unsigned last) {
  extern __shared__ float tile[];
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = row.values[i];
  __syncthreads();
  out[i] = float(scale) * tile[last - threadIdx.x] + bias;
}

}  // namespace stored
