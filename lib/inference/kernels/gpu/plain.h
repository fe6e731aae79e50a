// Matmul and attention without matrix units: for any GPU, element type, shape and alignment.

constexpr unsigned kPlainThreads = 256;

// A block makes 64 by 64 of the result, and a thread 4 by 4 of that.
__global__ __launch_bounds__(kPlainThreads) void matmul(const Element* x, const Element* weight,
                                                        const Element* bias,
                                                        const Element* residual, Element* out,
                                                        unsigned m, unsigned n, unsigned k,
                                                        unsigned activation) {
  constexpr unsigned kTile = 64, kDepth = 16, kShare = 4;
  using Shared = float[kDepth][kTile + kShare];
  __shared__ __align__(16) Shared xTile;
  __shared__ __align__(16) Shared weightTile;
  const unsigned across = threadIdx.x % kDepth, down = threadIdx.x / kDepth;
  const size_t firstRow = size_t{blockIdx.y} * kTile, firstColumn = size_t{blockIdx.x} * kTile;
  float sums[kShare][kShare] = {};

  for (size_t done = 0; done < k; done += kDepth) {
    const auto fetch = [&](const Element* matrix, size_t row, unsigned rows) {
      return row < rows && done + across < k ? float(matrix[row * k + done + across]) : 0.0f;
    };
#pragma unroll
    for (unsigned part = 0; part < kShare; ++part) {
      const unsigned row = down * kShare + part;
      xTile[across][row] = fetch(x, firstRow + row, m);
      weightTile[across][row] = fetch(weight, firstColumn + row, n);
    }
    __syncthreads();
#pragma unroll 4
    for (unsigned depth = 0; depth < kDepth; ++depth) {
      const auto left = loadRun<kShare>(&xTile[depth][down * kShare]);
      const auto right = loadRun<kShare>(&weightTile[depth][across * kShare]);
#pragma unroll
      for (unsigned item = 0; item < kShare * kShare; ++item) {
        sums[item / kShare][item % kShare] += left[item / kShare] * right[item % kShare];
      }
    }
    __syncthreads();
  }

#pragma unroll
  for (unsigned item = 0; item < kShare * kShare; ++item) {
    const size_t row = firstRow + down * kShare + item / kShare;
    const size_t column = firstColumn + across * kShare + item % kShare;
    if (row >= m || column >= n) continue;
    float value = sums[item / kShare][item % kShare];
    if (bias) value += float(bias[column]);
    value = activate(value, activation);
    if (residual) value += float(residual[row * n + column]);
    out[row * n + column] = Element(value);
  }
}

// A wave answers one query. Each lane scores a key; then each sums its items of the values.
__device__ __forceinline__ void attendOne(const Element* query, const Element* keys, Element* out,
                                          unsigned length, size_t width, unsigned headSize) {
  constexpr unsigned kMaxHeadSize = 128, kItems = kMaxHeadSize / kWave;
  const float scale = rsqrtf(headSize);
  float results[kItems] = {};
  float largest = kLowest, total = 0.0f;
  for (size_t firstKey = 0; firstKey < length; firstKey += kWave) {
    const unsigned count = atMost(length - firstKey, kWave);
    const Element* key = keys + (firstKey + atMost(laneIndex(), count - 1)) * 3 * width;
    float score = 0.0f;
    for (unsigned item = 0; item < headSize; ++item) score += float(query[item]) * float(key[item]);

    const float top = larger(largest, largestAcross(score));
    const float shrink = exponential((largest - top) * scale);
    const float share = laneIndex() < count ? exponential((score - top) * scale) : 0.0f;
    largest = top;
    total = total * shrink + sumAcross(share);
    for (float& result : results) result *= shrink;
    for (unsigned other = 0; other < count; ++other) {
      const float weight = __shfl_sync(~0U, share, other);
      const Element* value = keys + (firstKey + other) * 3 * width + width;
#pragma unroll
      for (unsigned part = 0; part < kItems; ++part) {
        const unsigned item = part * kWave + laneIndex();
        if (item < headSize) results[part] += weight * float(value[item]);
      }
    }
  }
#pragma unroll
  for (unsigned part = 0; part < kItems; ++part) {
    const unsigned item = part * kWave + laneIndex();
    if (item < headSize) out[item] = Element(results[part] / total);
  }
}

__global__ __launch_bounds__(kPlainThreads) void attention(const Element* qkv,
                                                           const unsigned* offsets, Element* out,
                                                           unsigned rows, unsigned heads,
                                                           unsigned headSize) {
  constexpr unsigned kWaves = kPlainThreads / kWave;
  const Span span = spanOf(offsets, blockIdx.x / heads, rows);
  const size_t width = size_t{heads} * headSize;
  const size_t column = blockIdx.x % heads * headSize;
  const Element* head = qkv + span.start * 3 * width + column;
  for (size_t query = blockIdx.y * kWaves + waveIndex(); query < span.length;
       query += gridDim.y * kWaves) {
    attendOne(head + query * 3 * width, head + width, out + (span.start + query) * width + column,
              span.length, width, headSize);
  }
}
