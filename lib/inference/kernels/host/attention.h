// Attention with a query in each lane, so that the softmax needs no sums across lanes. Keys come in
// chunks, and what has been summed so far is rescaled whenever the largest score grows.

constexpr unsigned kMaxHeadSize = 128;
constexpr unsigned kKeysAtOnce = 96;

// `head` is the head's part of the sequence's first query; `out` that of the first result to write.
static void attendPanel(const float* head, float* out, unsigned firstQuery, unsigned length,
                        size_t width, unsigned headSize) {
  const size_t stride = 3 * width;
  const unsigned count = atMost(length - firstQuery, kPanelWidth);
  const float scale = 1.0f / sqrtf(headSize);
  PanelRow queries[kMaxHeadSize], results[kMaxHeadSize], scores[kKeysAtOnce];
  PanelRow largest{{splat(kLowest), splat(kLowest)}};
  PanelRow total{};
  const Prefetch nothing{uintptr_t(scores), 0};
  transposeInto(queries, head + firstQuery * stride, stride, count, headSize);
  for (unsigned item = 0; item < headSize; ++item) results[item] = {};

  for (size_t firstKey = 0; firstKey < length; firstKey += kKeysAtOnce) {
    const unsigned keys = atMost(length - firstKey, kKeysAtOnce);
    const float* keyRows = head + firstKey * stride + width;
    for (unsigned key = 0; key < keys; ++key) scores[key] = {};
    multiplyPanel(scores, {keyRows, stride, 1}, keys, queries, headSize, nothing);

    for (unsigned part = 0; part < 2; ++part) {
      Lanes top = largest.part[part];
      for (unsigned key = 0; key < keys; ++key) top = larger(top, scores[key].part[part]);
      const Lanes shrink = exponential((largest.part[part] - top) * scale);
      Lanes sum = total.part[part] * shrink;
      for (unsigned key = 0; key < keys; ++key) {
        Lanes& score = scores[key].part[part];
        score = exponential((score - top) * scale);
        sum += score;
      }
      for (unsigned item = 0; item < headSize; ++item) results[item].part[part] *= shrink;
      largest.part[part] = top;
      total.part[part] = sum;
    }
    multiplyPanel(results, {keyRows + width, 1, stride}, headSize, scores, keys, nothing);
  }

  for (unsigned query = 0; query < count; ++query) {
    const float factor = 1.0f / total[query];
    for (unsigned item = 0; item < headSize; ++item) {
      out[query * width + item] = results[item][query] * factor;
    }
  }
}

__global__ void attention(const float* qkv, const unsigned* offsets, float* out, unsigned rows,
                          unsigned heads, unsigned headSize) {
  const Span span = spanOf(offsets, blockIdx.x / heads, rows);
  const size_t width = size_t{heads} * headSize;
  const size_t column = blockIdx.x % heads * headSize;
  for (size_t query = blockIdx.y * kPanelWidth; query < span.length;
       query += gridDim.y * kPanelWidth) {
    attendPanel(qkv + span.start * 3 * width + column, out + (span.start + query) * width + column,
                query, span.length, width, headSize);
  }
}
