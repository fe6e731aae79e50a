// Attention on the matrix units. A block answers 64 queries of one head, 16 in each wave. Keys come
// 64 at a time, and what has been summed so far is rescaled whenever the largest score grows, so
// scores never reach global memory.

constexpr unsigned kAttentionThreads = 4 * kWave;
constexpr unsigned kChunk = 64;
constexpr unsigned kChunkStride = kChunk + kRun;

// One wave's 16 queries, and their answers so far.
template <unsigned HeadSize>
struct Attending {
  using Staged = StagedTile<kChunk, HeadSize, kAttentionThreads>;
  static constexpr unsigned kKeyTiles = kChunk / kSide, kHeadTiles = HeadSize / kSide;

  Operand queries[HeadSize / kStep];
  Sums results[kHeadTiles] = {};
  float largest[kLaneRows];
  // Of this lane's columns alone, until the end.
  float totals[kLaneRows] = {};

  __device__ __forceinline__ explicit Attending(const Element* queryRows) {
#pragma unroll
    for (unsigned step = 0; step < HeadSize / kStep; ++step) {
      queries[step] = loadLeft(queryRows + step * kStep, Staged::kStride);
    }
    for (float& value : largest) value = kLowest;
  }

  // Leaves each key's share, not yet divided by the total, in `shares`.
  __device__ __forceinline__ void score(const Element* keys, unsigned count, Element* shares) {
    const float scale = rsqrtf(HeadSize);
    Sums scores[kKeyTiles] = {};
    float tops[kLaneRows], shrinks[kLaneRows];
    for (float& top : tops) top = kLowest;
#pragma unroll
    for (unsigned tile = 0; tile < kKeyTiles; ++tile) {
#pragma unroll
      for (unsigned step = 0; step < HeadSize / kStep; ++step) {
        const Element* corner = keys + tile * kSide * Staged::kStride + step * kStep;
        multiplyAdd(scores[tile], queries[step], loadRight(corner, Staged::kStride));
      }
#pragma unroll
      for (unsigned item = 0; item < kItems; ++item) {
        if (tile * kSide + columnOf(item) >= count) scores[tile][item] = kLowest;
        tops[laneRowOf(item)] = larger(tops[laneRowOf(item)], scores[tile][item]);
      }
    }
#pragma unroll
    for (unsigned row = 0; row < kLaneRows; ++row) {
      const float top = larger(largest[row], largestAcross<kRowBitsFirst, kRowBitsEnd>(tops[row]));
      shrinks[row] = exponential((largest[row] - top) * scale);
      totals[row] *= shrinks[row];
      largest[row] = top;
    }
#pragma unroll
    for (unsigned item = 0; item < kItems; ++item) {
      const unsigned row = laneRowOf(item);
#pragma unroll
      for (Sums& result : results) result[item] *= shrinks[row];
#pragma unroll
      for (unsigned tile = 0; tile < kKeyTiles; ++tile) {
        const float share = exponential((scores[tile][item] - largest[row]) * scale);
        totals[row] += share;
        shares[rowOf(item) * kChunkStride + tile * kSide + columnOf(item)] = Element(share);
      }
    }
  }

  // `values` has a row for each item of the head.
  __device__ __forceinline__ void addValues(const Element* shares, const Element* values) {
#pragma unroll
    for (unsigned step = 0; step < kChunk; step += kStep) {
      const Operand left = loadLeft(shares + step, kChunkStride);
#pragma unroll
      for (unsigned tile = 0; tile < kHeadTiles; ++tile) {
        multiplyAdd(results[tile], left,
                    loadRight(values + tile * kSide * kChunkStride + step, kChunkStride));
      }
    }
  }

  __device__ __forceinline__ void putResults(Element* rows) {
#pragma unroll
    for (float& total : totals) total = reciprocal(sumAcross<kRowBitsFirst, kRowBitsEnd>(total));
#pragma unroll
    for (unsigned tile = 0; tile < kHeadTiles; ++tile) {
#pragma unroll
      for (unsigned item = 0; item < kItems; ++item) {
        rows[rowOf(item) * kChunkStride + tile * kSide + columnOf(item)] =
            Element(results[tile][item] * totals[laneRowOf(item)]);
      }
    }
  }
};

template <unsigned HeadSize>
__global__ __launch_bounds__(kAttentionThreads,
                             2) void attentionOnUnits(const Element* qkv, const unsigned* offsets,
                                                      Element* out, unsigned rows, unsigned heads,
                                                      unsigned /*headSize*/) {
  static_assert(HeadSize <= kChunk, "queries and results must fit where the shares go");
  using Staged = typename Attending<HeadSize>::Staged;
  __shared__ Bits128 shared[(Staged::kSize + (HeadSize + kChunk) * kChunkStride) / kRun];
  Element* const keys = reinterpret_cast<Element*>(shared);
  Element* const values = keys + Staged::kSize;
  // Holds the queries, then the shares, then the results.
  Element* const scratch = values + HeadSize * kChunkStride;
  Element* const scratchOfWave = scratch + waveIndex() * kSide * kChunkStride;

  const Span span = spanOf(offsets, blockIdx.x / heads, rows);
  const size_t width = size_t{heads} * HeadSize, stride = 3 * width;
  const unsigned column = blockIdx.x % heads * HeadSize;
  const Element* const head = qkv + span.start * stride + column;
  Staged queryTile, nextKeys, nextValues;
  const auto fetch = [&](unsigned firstKey) {
    nextKeys.fetch(head + firstKey * stride + width, stride, span.length - firstKey);
    nextValues.fetch(head + firstKey * stride + 2 * width, stride, span.length - firstKey);
  };

  for (unsigned first = blockIdx.y * kChunk; first < span.length; first += gridDim.y * kChunk) {
    queryTile.fetch(head + first * stride, stride, span.length - first);
    fetch(0);
    queryTile.put(scratch);
    __syncthreads();
    Attending<HeadSize> wave(scratch + waveIndex() * kSide * Staged::kStride);

    for (unsigned firstKey = 0; firstKey < span.length; firstKey += kChunk) {
      nextKeys.put(keys);
      nextValues.putTransposed(values, kChunkStride);
      __syncthreads();
      if (firstKey + kChunk < span.length) fetch(firstKey + kChunk);
      wave.score(keys, span.length - firstKey, scratchOfWave);
      __syncwarp();
      wave.addValues(scratchOfWave, values);
      __syncthreads();
    }

    wave.putResults(scratchOfWave);
    __syncthreads();
#pragma unroll
    for (unsigned part = 0; part < Staged::kParts; ++part) {
      const unsigned row = Staged::row(part);
      if (first + row >= span.length) break;
      store128(out + (span.start + first + row) * width + column + Staged::column(),
               load128(scratch + row * kChunkStride + Staged::column()));
    }
    __syncthreads();
  }
}
