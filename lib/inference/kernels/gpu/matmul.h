// Matmul on the matrix units. Every tile size adds along k in the same order, so a row's result
// does not depend on how many rows there are.

struct Epilogue {
  const Element* bias;
  const Element* residual;
  Element* out;
  unsigned activation;

  // Finishes kRun neighbours of the result.
  __device__ __forceinline__ void operator()(const float* sums, size_t at, unsigned column) const {
    const auto low = loadRun<4>(sums), high = loadRun<4>(sums + 4);
    float values[kRun] = {low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]};
    const auto add = [&](const Element* terms) {
      const auto run = loadRun<kRun>(terms);
#pragma unroll
      for (unsigned item = 0; item < kRun; ++item) values[item] += run[item];
    };
    if (bias) add(bias + column);
    // Naming the common cases keeps the choice out of the loop.
    if (activation == kGelu) {
#pragma unroll
      for (float& value : values) value = gelu(value);
    } else if (activation != kIdentity) {
#pragma unroll
      for (float& value : values) value = activate(value, activation);
    }
    if (residual) add(residual + at);
    Run<Element, kRun> result;
#pragma unroll
    for (unsigned item = 0; item < kRun; ++item) result.items[item] = Element(values[item]);
    storeRun(out + at, result);
  }
};

// A block makes a square of the result, Depth of k at a time. Its waves stand in two rows.
template <unsigned Tile, unsigned Depth, unsigned Waves>
__global__ __launch_bounds__(Waves* kWave,
                             2) void matmulOnUnits(const Element* x, const Element* weight,
                                                   const Element* bias, const Element* residual,
                                                   Element* out, unsigned m, unsigned n, unsigned k,
                                                   unsigned activation) {
  constexpr unsigned kThreads = Waves * kWave, kWavesAcross = Waves / 2;
  constexpr unsigned kDown = Tile / 2 / kSide, kAcross = Tile / kWavesAcross / kSide;
  using Staged = StagedTile<Tile, Depth, kThreads>;
  constexpr unsigned kStride = Staged::kStride;
  __shared__ Bits128 shared[2 * Staged::kSize / kRun];
  Element* const xTile = reinterpret_cast<Element*>(shared);
  Element* const weightTile = xTile + Staged::kSize;

  const unsigned firstRow = blockIdx.y * Tile, firstColumn = blockIdx.x * Tile;
  const unsigned waveRow = waveIndex() / kWavesAcross * kSide;
  const unsigned waveColumn = waveIndex() % kWavesAcross * kAcross * kSide;
  Staged nextX, nextWeight;
  const auto fetch = [&](unsigned done) {
    nextX.fetch(x + size_t{firstRow} * k + done, k, m - firstRow, k - done);
    nextWeight.fetch(weight + size_t{firstColumn} * k + done, k, n - firstColumn, k - done);
  };

  Sums sums[kDown][kAcross] = {};
  fetch(0);
#pragma unroll 1
  for (unsigned done = 0; done < k; done += Depth) {
    nextX.put(xTile);
    nextWeight.put(weightTile);
    __syncthreads();
    if (done + Depth < k) fetch(done + Depth);
#pragma unroll
    for (unsigned step = 0; step < Depth; step += kStep) {
      Operand right[kAcross];
#pragma unroll
      for (unsigned across = 0; across < kAcross; ++across) {
        right[across] =
            loadRight(weightTile + (waveColumn + across * kSide) * kStride + step, kStride);
      }
#pragma unroll
      for (unsigned down = 0; down < kDown; ++down) {
        const Operand left =
            loadLeft(xTile + (waveRow + down * 2 * kSide) * kStride + step, kStride);
#pragma unroll
        for (unsigned across = 0; across < kAcross; ++across) {
          multiplyAdd(sums[down][across], left, right[across]);
        }
      }
    }
    __syncthreads();
  }

  // The sums pass through shared memory in bands of rows, so that each thread gets neighbours.
  constexpr unsigned kBandRows = 2 * kSide, kBandStride = Tile + 4;
  static_assert(kBandRows * kBandStride * sizeof(float) <= sizeof shared, "a band must fit");
  float* const band = reinterpret_cast<float*>(shared);
  const Epilogue finish{bias, residual, out, activation};
#pragma unroll
  for (unsigned down = 0; down < kDown; ++down) {
    if (down > 0) __syncthreads();
#pragma unroll
    for (unsigned across = 0; across < kAcross; ++across) {
      float* const corner = band + waveRow * kBandStride + waveColumn + across * kSide;
#pragma unroll
      for (unsigned item = 0; item < kItems; ++item) {
        corner[rowOf(item) * kBandStride + columnOf(item)] = sums[down][across][item];
      }
    }
    __syncthreads();
#pragma unroll 1
    for (unsigned at = threadIdx.x * kRun; at < kBandRows * Tile; at += kThreads * kRun) {
      const unsigned row = firstRow + down * kBandRows + at / Tile;
      const unsigned column = firstColumn + at % Tile;
      if (row < m && column < n) {
        finish(band + at / Tile * kBandStride + at % Tile, size_t{row} * n + column, column);
      }
    }
  }
}
