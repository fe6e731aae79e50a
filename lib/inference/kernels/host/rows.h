// Operators that make one row of the result in each block.

__global__ void layerNorm(const float* x, const float* weight, const float* bias, float* out,
                          unsigned rows, unsigned width, float epsilon) {
  x += size_t{blockIdx.x} * width;
  out += size_t{blockIdx.x} * width;
  Lanes sums{}, squares{};
  for (size_t at = 0; at < width; at += kLanes) sums += load(x + at, width - at);
  const float mean = sumOf(sums) / width;
  for (size_t at = 0; at < width; at += kLanes) {
    const Lanes offset = load(x + at, width - at, mean) - mean;
    squares += offset * offset;
  }
  const float factor = 1.0f / sqrtf(sumOf(squares) / width + epsilon);
  for (size_t at = 0; at < width; at += kLanes) {
    const unsigned left = width - at;
    const Lanes normal = (load(x + at, left) - mean) * factor;
    store(out + at, left, normal * load(weight + at, left) + load(bias + at, left));
  }
}

__global__ void softmax(const float* x, float* out, unsigned rows, unsigned width) {
  x += size_t{blockIdx.x} * width;
  out += size_t{blockIdx.x} * width;
  const auto in = [&](size_t at) { return load(x + at, width - at, -__builtin_inff()); };
  Lanes tops = in(0), sums{};
  for (size_t at = kLanes; at < width; at += kLanes) tops = larger(tops, in(at));
  const float top = largestOf(tops);
  for (size_t at = 0; at < width; at += kLanes) sums += exponential(in(at)-top);
  const float factor = 1.0f / sumOf(sums);
  for (size_t at = 0; at < width; at += kLanes) {
    store(out + at, width - at, exponential(in(at)-top) * factor);
  }
}

__global__ void pool(const float* x, const unsigned* offsets, float* out, unsigned rows,
                     unsigned width, unsigned mode, unsigned normalize) {
  const Span span = pooledRows(spanOf(offsets, blockIdx.x, rows), mode);
  const float factor = poolingFactor(span, mode);
  x += size_t{span.start} * width;
  out += size_t{blockIdx.x} * width;
  Lanes squares{};
  for (size_t at = 0; at < width; at += kLanes) {
    Lanes pooled = span.length > 0 ? load(x + at, width - at) : Lanes{};
    for (size_t row = 1; row < span.length; ++row) {
      const Lanes value = load(x + row * width + at, width - at);
      pooled = mode == kMax ? larger(pooled, value) : pooled + value;
    }
    pooled *= factor;
    squares += pooled * pooled;
    store(out + at, width - at, pooled);
  }
  if (!normalize) return;
  const float toUnit = unitFactor(sumOf(squares));
  for (unsigned at = 0; at < width; ++at) out[at] *= toUnit;
}
