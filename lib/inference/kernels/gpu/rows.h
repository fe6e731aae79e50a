// Operators that sum along rows.

constexpr unsigned kRowThreads = 256;
constexpr unsigned kPoolThreads = 512;

__device__ __forceinline__ size_t rowOfWave() {
  return size_t{blockIdx.x} * (kRowThreads / kWave) + waveIndex();
}

// A wave for each row, whose lanes take Count elements at a time.
template <unsigned Count>
__global__ __launch_bounds__(kRowThreads) void layerNorm(const Element* x, const Element* weight,
                                                         const Element* bias, Element* out,
                                                         unsigned rows, unsigned width,
                                                         float epsilon) {
  if (rowOfWave() >= rows) return;
  x += rowOfWave() * width;
  out += rowOfWave() * width;
  const unsigned first = laneIndex() * Count;
  const auto sumOverRow = [&](auto term) {
    float sum = 0.0f;
    for (unsigned at = first; at < width; at += kWave * Count) {
      const auto run = loadRun<Count>(x + at);
#pragma unroll
      for (unsigned item = 0; item < Count; ++item) sum += term(run[item]);
    }
    return sumAcross(sum);
  };
  const float mean = sumOverRow([](float value) { return value; }) / width;
  const float squares = sumOverRow([=](float value) { return (value - mean) * (value - mean); });
  const float factor = rsqrtf(squares / width + epsilon);

  for (unsigned at = first; at < width; at += kWave * Count) {
    auto run = loadRun<Count>(x + at);
    const auto weights = loadRun<Count>(weight + at);
    const auto biases = loadRun<Count>(bias + at);
#pragma unroll
    for (unsigned item = 0; item < Count; ++item) {
      run.items[item] = Element((run[item] - mean) * factor * weights[item] + biases[item]);
    }
    storeRun(out + at, run);
  }
}

__global__ __launch_bounds__(kRowThreads) void softmax(const Element* x, Element* out,
                                                       unsigned rows, unsigned width) {
  if (rowOfWave() >= rows) return;
  x += rowOfWave() * width;
  out += rowOfWave() * width;
  float top = -__int_as_float(0x7f800000);
  for (unsigned at = laneIndex(); at < width; at += kWave) top = larger(top, float(x[at]));
  top = largestAcross(top);
  float sum = 0.0f;
  for (unsigned at = laneIndex(); at < width; at += kWave) sum += exponential(float(x[at]) - top);
  const float factor = 1.0f / sumAcross(sum);
  for (unsigned at = laneIndex(); at < width; at += kWave) {
    out[at] = Element(exponential(float(x[at]) - top) * factor);
  }
}

__device__ __forceinline__ float poolColumn(const Element* column, Span span, size_t width,
                                            unsigned mode) {
  if (span.length == 0) return 0.0f;
  column += span.start * width;
  float pooled = float(*column);
#pragma unroll 8
  for (unsigned row = 1; row < span.length; ++row) {
    const float value = float(column[row * width]);
    pooled = mode == kMax ? larger(pooled, value) : pooled + value;
  }
  return pooled * poolingFactor(span, mode);
}

// A block for each sequence.
__global__ __launch_bounds__(kPoolThreads) void pool(const Element* x, const unsigned* offsets,
                                                     float* out, unsigned rows, unsigned width,
                                                     unsigned mode, unsigned normalize) {
  __shared__ float squaresOfWave[kPoolThreads / kWave];
  const Span span = pooledRows(spanOf(offsets, blockIdx.x, rows), mode);
  out += size_t{blockIdx.x} * width;
  float squares = 0.0f;
  for (unsigned at = threadIdx.x; at < width; at += kPoolThreads) {
    const float pooled = poolColumn(x + at, span, width, mode);
    squares += pooled * pooled;
    out[at] = pooled;
  }
  if (!normalize) return;

  squares = sumAcross(squares);
  if (laneIndex() == 0) squaresOfWave[waveIndex()] = squares;
  __syncthreads();
  squares = 0.0f;
  for (const float part : squaresOfWave) squares += part;
  const float toUnit = unitFactor(squares);
  for (unsigned at = threadIdx.x; at < width; at += kPoolThreads) out[at] *= toUnit;
}
