// What the host's kernels and the GPUs' share. `Value` is a float, or a vector of floats for which
// the platform has defined `exponential`, `larger` and `reciprocal`.

// In the order of the lists in ../operators/arguments.ts.
enum Activation : unsigned { kIdentity, kGelu, kGeluTanh, kRelu };
enum Pooling : unsigned { kMean, kFirst, kLast, kMax, kMeanSqrtLength };

// Stands in for minus infinity, whose difference from itself is not a number.
constexpr float kLowest = -3.0e38f;

__device__ __forceinline__ unsigned atMost(unsigned value, unsigned limit) {
  return value < limit ? value : limit;
}

// x * Phi(x), with erfc from formula 7.1.26 of Abramowitz and Stegun, which is good to 1.5e-7.
template <typename Value>
__device__ __forceinline__ Value gelu(Value x) {
  const Value size = larger(x, -x);
  const Value t = reciprocal(1.0f + size * (0.3275911f * 0.70710678f));
  Value series = t * 1.061405429f - 1.453152027f;
  series = series * t + 1.421413741f;
  series = series * t - 0.284496736f;
  series = series * t + 0.254829592f;
  return 0.5f * (x + size - size * series * t * exponential(-0.5f * x * x));
}

template <typename Value>
__device__ __forceinline__ Value activate(Value x, unsigned activation) {
  switch (activation) {
    case kGelu:
      return gelu(x);
    case kGeluTanh:
      return x * reciprocal(1.0f + exponential(-1.59576912f * (x + 0.044715f * x * x * x)));
    case kRelu:
      return x < 0.0f ? Value{} : x;
    default:
      return x;
  }
}

struct Span {
  unsigned start;
  unsigned length;
};

// No contract covers what `offsets` holds, so a sequence is cut to the rows that exist.
__device__ __forceinline__ Span spanOf(const unsigned* offsets, unsigned sequence, unsigned rows) {
  const unsigned end = atMost(offsets[sequence + 1], rows);
  const unsigned start = atMost(offsets[sequence], end);
  return {start, end - start};
}

// The rows of a sequence that a pooling reads.
__device__ __forceinline__ Span pooledRows(Span span, unsigned mode) {
  if (span.length == 0 || (mode != kFirst && mode != kLast)) return span;
  return {mode == kFirst ? span.start : span.start + span.length - 1, 1};
}

__device__ __forceinline__ float poolingFactor(Span span, unsigned mode) {
  if (span.length == 0) return 0.0f;
  if (mode == kMean) return 1.0f / span.length;
  return mode == kMeanSqrtLength ? 1.0f / sqrtf(span.length) : 1.0f;
}

// A vector of zeros stays one.
__device__ __forceinline__ float unitFactor(float sumOfSquares) {
  return 1.0f / fmaxf(sqrtf(sumOfSquares), 1e-12f);
}

template <typename From, typename To>
__global__ void cast(const From* x, To* out, unsigned length) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < length) out[index] = To(float(x[index]));
}

// A block for each row. An index past the table reads as zeros.
__global__ void gather(const Element* table, const unsigned* indices, const Element* residual,
                       Element* out, unsigned rows, unsigned width, unsigned tableRows) {
  const unsigned index = indices[blockIdx.x];
  const size_t row = size_t{blockIdx.x} * width;
  for (size_t column = threadIdx.x; column < width; column += kGatherThreads) {
    const float value = index < tableRows ? float(table[size_t{index} * width + column]) : 0.0f;
    out[row + column] = Element(residual ? value + float(residual[row + column]) : value);
  }
}
