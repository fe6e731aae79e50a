// The product for one row, whose time goes in reading the weights. A wave reads along their rows,
// which costs memory the fewest requests. A launch costs as much as megabytes of them, so the norm
// before the product and the gate after it are part of this kernel.

#include "../../kernels/activation.h"
#include "lane_weights.h"
#include "shared_row.h"

// The sums of products of x with two rows of weights, over all that a wave's lanes add.
struct DotPair {
#if defined(USE_MMA_SYNC)
  // Each four lanes hold a row of one operand and the matching column of the other, so the sums lie
  // on the diagonal of the product.
  static constexpr bool kPrefersFloats = false;
  float sums[4] = {};

  KERNELPACT_INLINE void add(Bits128 first, Bits128 second, Bits128 x) {
    multiplyHalf(sums, Fragment{first.x, second.x, first.y, second.y}, x.x, x.y);
    multiplyHalf(sums, Fragment{first.z, second.z, first.w, second.w}, x.z, x.w);
  }

  KERNELPACT_INLINE float ofLane(unsigned which) const {
    const float sum = laneRow(0) % 2 ? sums[2 * which + 1] : sums[2 * which];
    return laneRow(0) / 2 == laneGroup() ? sum : 0.0f;
  }
#else
  // Most of AMD's chips have no instruction that rounds to bf16.
  static constexpr bool kPrefersFloats = !kIsHalf;
  float sums[2] = {};

  static KERNELPACT_INLINE float addPair(float sum, unsigned left, unsigned right) {
    if constexpr (kIsHalf) {
      using Halves = Packed<_Float16, 2>;
      return __builtin_amdgcn_fdot2(kernelpact::bitCast<Halves>(left),
                                    kernelpact::bitCast<Halves>(right), sum, false);
    } else {
      const auto a = kernelpact::bitCast<Vec<Element, 2>>(left);
      const auto b = kernelpact::bitCast<Vec<Element, 2>>(right);
      return sum + a[0] * b[0] + a[1] * b[1];
    }
  }

  KERNELPACT_INLINE void add(Bits128 first, Bits128 second, Bits128 x) {
#pragma unroll
    for (unsigned word = 0; word < 4; ++word) {
      sums[0] = addPair(sums[0], first[word], x[word]);
      sums[1] = addPair(sums[1], second[word], x[word]);
    }
  }

  template <typename Format>
  KERNELPACT_INLINE void addGroups(const Format& first, const Format& second, unsigned part,
                                   Bits128 x) {
    const auto items = kernelpact::bitCast<Vec<Element, kVec>>(x);
#pragma unroll
    for (unsigned at = 0; at < kVec; ++at) {
      sums[0] += floatsOf(first, 2 * part + at / 4)[at % 4] * items[at];
      sums[1] += floatsOf(second, 2 * part + at / 4)[at % 4] * items[at];
    }
    // Otherwise the compiler works out all the weights first, and spills them.
    asm volatile("" : "+v"(sums[0]), "+v"(sums[1]));
  }

  KERNELPACT_INLINE float ofLane(unsigned which) const { return sums[which]; }
#endif
};

template <typename Format, unsigned Columns, typename Dot, typename Row>
KERNELPACT_INLINE void addLoad(Dot* dots, const LaneWeights<Format> (&loaded)[Columns],
                               const Row& row, unsigned depth) {
#pragma unroll
  for (unsigned part = 0; part < LaneWeights<Format>::kCount / kVec; ++part) {
    const auto weightsOf = [&](unsigned column) {
      if constexpr (kCanCross<Format>) {
        return dequantiseCrossed(loaded[column].group, part);
      } else {
        return loaded[column].part(part);
      }
    };
    const Bits128 ofX = row.vec(depth, part);
#pragma unroll
    for (unsigned column = 0; column < Columns; column += 2) {
      if constexpr (kIsQuantised<Format> && Dot::kPrefersFloats) {
        dots[column / 2].addGroups(loaded[column].group, loaded[column + 1].group, part, ofX);
      } else {
        dots[column / 2].add(weightsOf(column), weightsOf(column + 1), ofX);
      }
    }
  }
}

// Each of a wave's first Columns lanes gets that column's sum. The whole block must call it.
template <unsigned Columns, unsigned Split, unsigned Waves>
KERNELPACT_INLINE float sumOfTeam(const DotPair (&dots)[Columns / 2], unsigned turn) {
  const unsigned column = laneIndex() % Columns;
  float sums[Columns];
#pragma unroll
  for (unsigned at = 0; at < Columns; ++at) sums[at] = dots[at / 2].ofLane(at % 2);
  // At each step a lane hands half of its columns to a neighbour, and adds the other half.
#pragma unroll
  for (unsigned bit = 1; bit < Columns; bit *= 2) {
#pragma unroll
    for (unsigned at = 0; at < Columns; at += 2 * bit) {
      const float first = sums[at], second = sums[at + bit];
      const bool isOdd = laneIndex() & bit;
      sums[at] = (isOdd ? second : first) + __shfl_xor_sync(~0U, isOdd ? first : second, bit);
    }
  }
  float sum = sumAcross<Columns>(sums[0]);
  if constexpr (Split > 1) {
    // Turns alternate between the two, which saves a barrier.
    __shared__ float ofWaves[2][Waves][Columns];
    if (laneIndex() < Columns) ofWaves[turn % 2][waveIndex()][column] = sum;
    __syncthreads();
    sum = 0.0f;
#pragma unroll
    for (unsigned wave = 0; wave < Split; ++wave) {
      sum += ofWaves[turn % 2][waveIndex() / Split * Split + wave][column];
    }
  }
  return sum;
}

// NVIDIA's compiler would otherwise work the address out again for each load from the row.
KERNELPACT_INLINE const uint8_t* computedOnce(const uint8_t* row) {
#if defined(KERNELPACT_NVIDIA)
  asm("" : "+l"(row));
  __builtin_assume(__isGlobal(row));
#endif
  return row;
}

// A wave takes Columns rows of weights at a time, and a lane has Loads loads of each in flight.
// Teams of Split waves share those rows, and split k. The grid has at most Blocks for each compute
// unit, which loop over the rows, so that x is staged seldom.
template <typename Format, unsigned Columns, unsigned Loads, unsigned Split, unsigned Waves,
          unsigned Blocks>
__global__ RESIDENT_LAUNCH_BOUNDS(Waves* kWave, Blocks) void matmulOneRow(
    const Element* x, const void* weight, const Element* bias, const Element* residual,
    Element* out, unsigned m, unsigned n, unsigned k, unsigned activation, unsigned gated,
    RowNorm norm) {
  using Loaded = LaneWeights<Format>;
  constexpr unsigned kParts = Loaded::kCount / kVec, kLoadDepth = Loaded::kCount * Split * kWave;
  constexpr unsigned kBlockColumns = Waves / Split * Columns;
  const Weights<Format> weights(weight, k);
  const unsigned count = n << gated, stride = gridDim.x * kBlockColumns;
  // Quantised weights are bound by arithmetic, and dense ones by how soon their loads start.
  const unsigned wave = kIsQuantised<Format> ? scalarWaveIndex() : waveIndex();
  const unsigned teamColumn = wave / Split * Columns;
  const unsigned start = wave % Split * kWave * Loaded::kCount;
  // A gate and what it multiplies count as neighbours, so that one wave has both.
  const unsigned toFactor = gated * n;
  const auto weightRowOf = [=](unsigned column) {
    return atMost((column >> gated) + column % 2 * toFactor, count - 1);
  };
  const auto depthOf = [](unsigned done, unsigned load) {
    return done + load * kLoadDepth + laneIndex() * Loaded::kCount;
  };

  // Past the end, a lane has zeros, or other weights of the same row. There, x is zeros.
  Loaded loaded[Loads][Columns] = {};
  const uint8_t* rows[Columns];
  const auto aimAt = [&](unsigned first) {
#pragma unroll
    for (unsigned column = 0; column < Columns; ++column) {
      rows[column] = computedOnce(weights.row(weightRowOf(first + teamColumn + column)));
    }
  };
  const auto fetch = [&](unsigned done, unsigned firstLoad, unsigned loads) {
    const unsigned depth = atMost(depthOf(done, 0), k - Loaded::kCount);
#pragma unroll
    for (unsigned at = 0; at < loads * Columns; ++at) {
      const unsigned load = firstLoad + at / Columns, column = at % Columns;
      if (load > 0 && depthOf(done, load) >= k) continue;
      loaded[load][column].load(rows[column], k, depth, load * kLoadDepth);
    }
    keepLoadsAbove();
  };
  aimAt(blockIdx.x * kBlockColumns);
  fetch(start, 0, Loads);
  const SharedRow<Waves * kWave, kParts, kCanCross<Format>> row(x + size_t{blockIdx.y} * k, k,
                                                                norm);

  unsigned turn = 0;
#pragma unroll 1
  for (unsigned first = blockIdx.x * kBlockColumns; first < count; first += stride, ++turn) {
    const unsigned own = first + teamColumn + laneIndex() % Columns;
    const size_t place = size_t{blockIdx.y} * n + (own >> gated);
    const bool writes = start == 0 && laneIndex() < Columns && own < count && !(own & gated);
    // Read now, so that the sums need not wait for them.
    const Element ownBias = bias ? bias[weightRowOf(own)] : Element(0.0f);
    const Element ownResidual = residual && writes ? residual[place] : Element(0.0f);

    DotPair dots[Columns / 2];
#pragma unroll 1
    for (unsigned done = start; done < k; done += Loads * kLoadDepth) {
      const bool isLast = done + Loads * kLoadDepth >= k;
      const unsigned next = isLast ? first + stride : first;
      const unsigned nextDone = isLast ? start : done + Loads * kLoadDepth;
      aimAt(next);
#pragma unroll
      for (unsigned load = 0; load < Loads; ++load) {
        addLoad(dots, loaded[load], row, depthOf(done, load));
        // It is then in flight while the others are worked out.
        if (kIsQuantised<Format> && next < count) fetch(nextDone, load, 1);
      }
      if (!kIsQuantised<Format> && next < count) fetch(nextDone, 0, Loads);
    }

    const float sum = sumOfTeam<Columns, Split, Waves>(dots, turn) + float(ownBias);
    const float factor = __shfl_xor_sync(~0U, sum, 1);
    const float value = activated(sum, activation) * (gated ? factor : 1.0f);
    if (writes) out[place] = Element(value + float(ownResidual));
  }
}
