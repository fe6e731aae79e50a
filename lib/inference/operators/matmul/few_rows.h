// AMD's product for up to 16 rows of dense weights. As in streaming.h, a block's waves split k.
// But a load in the layout of the matrix units would use a quarter or half of each cache line, so
// each wave loads whole lines and rearranges them in shared memory of its own, with no barrier.

#include "wave_tile.h"

// One wave's copy of Rows by Depth elements, which wait in registers between `fetch` and `land`.
template <unsigned Rows, unsigned Depth>
class WaveCopy {
 public:
  // Past `lastRow`, that row repeats.
  KERNELPACT_INLINE explicit WaveCopy(unsigned stride, unsigned lastRow = Rows - 1) {
    const auto offsetOf = [&](unsigned row) -> unsigned {
      return (row * stride + column()) * sizeof(Element);
    };
    const unsigned step = kRowsAtOnce * stride * sizeof(Element);
#pragma unroll
    for (unsigned part = 0; part < kParts; ++part) {
      offsets_[part] = row(part) <= lastRow ? offsetOf(row(0)) + part * step : offsetOf(lastRow);
    }
  }

  KERNELPACT_INLINE void fetch(const Element* corner) {
#pragma unroll
    for (unsigned part = 0; part < kParts; ++part) {
      // Or the compiler widens it outside the loop, and a load can no longer do the adding itself.
      asm volatile("" : "+v"(offsets_[part]));
      held_[part] = load128(reinterpret_cast<const uint8_t*>(corner) + offsets_[part]);
    }
  }

  // Loads arrive in order, so this is one wait in place of one before each use.
  KERNELPACT_INLINE void await() { asm volatile("" : "+v"(held_[kParts - 1])); }

  KERNELPACT_INLINE void land(SharedTile<Depth> tile) const {
#pragma unroll
    for (unsigned part = 0; part < kParts; ++part) {
      const unsigned first = part * kRowsAtOnce / 8 * 8;
      store128(tile.from(first).at(row(part) - first, 0, column()), held_[part]);
    }
  }

 private:
  static constexpr unsigned kLanesInRow = Depth / kVec, kRowsAtOnce = kWave / kLanesInRow;
  static constexpr unsigned kParts = Rows / kRowsAtOnce;

  static KERNELPACT_INLINE unsigned row(unsigned part) {
    return part * kRowsAtOnce + laneIndex() / kLanesInRow;
  }

  static KERNELPACT_INLINE unsigned column() { return laneIndex() % kLanesInRow * kVec; }

  unsigned offsets_[kParts];
  Bits128 held_[kParts];
};

using Quad = Packed<float, 4>;

// A lane's sums pass between waves in fours, and each four lies beside those of the other lanes.
template <unsigned Across, typename Work>
KERNELPACT_INLINE void forEachQuad(Work work) {
#pragma unroll
  for (unsigned at = 0; at < Across * kItems; at += 4) {
    work(at / kItems, at % kItems, at / 4 * kWave + laneIndex());
  }
}

// A block makes 16 rows by Columns of the result. Its waves take Depth of k in turn.
template <unsigned Columns, unsigned Depth, unsigned Waves>
__global__ LAUNCH_BOUNDS(Waves* kWave) void matmulFewRows(const Element* x, const Element* weight,
                                                          const Element* bias,
                                                          const Element* residual, Element* out,
                                                          unsigned m, unsigned n, unsigned k,
                                                          unsigned activation) {
  constexpr unsigned kAcross = Columns / kSide;
  using Tile = WaveTile<1, kAcross>;
  const auto sharedOf = [](unsigned wave) {
    return SharedTile<Depth>{sharedElements()}.from(wave * (kSide + Columns));
  };
  const unsigned wave = scalarWaveIndex();
  const SharedTile<Depth> xTile = sharedOf(wave), weightTile = xTile.from(kSide);
  const unsigned firstRow = blockIdx.y * kSide, firstColumn = blockIdx.x * Columns;
  x += size_t{firstRow} * k;
  weight += size_t{firstColumn} * k;

  WaveCopy<kSide, Depth> xCopy(k, m - firstRow - 1);
  WaveCopy<Columns, Depth> weightCopy(k);
  Tile tile;
  const auto fetch = [&](unsigned done) INLINED {
    xCopy.fetch(x + done);
    weightCopy.fetch(weight + done);
    keepLoadsAbove();
  };
  const auto land = [&]() INLINED {
    __syncwarp();
    weightCopy.await();
    xCopy.land(xTile);
    weightCopy.land(weightTile);
    __syncwarp();
  };
  const auto multiply = [&]() INLINED {
#pragma unroll
    for (unsigned depth = 0; depth < Depth; depth += kStep) {
      typename Tile::Operands operands;
      operands.load(xTile, weightTile, depth);
      tile.add(operands);
    }
  };

  if (wave * Depth < k) {
    fetch(wave * Depth);
#pragma unroll 1
    for (unsigned ahead = (wave + Waves) * Depth; ahead < k; ahead += Waves * Depth) {
      land();
      fetch(ahead);
      multiply();
    }
    land();
    multiply();
  }

  // The first wave adds the others' sums to its own, in order.
  const auto sumsOf = [&](unsigned owner) {
    return reinterpret_cast<Quad*>(sharedOf(owner).start);
  };
  __syncwarp();
  if (wave > 0) {
    forEachQuad<kAcross>([&](unsigned across, unsigned item, unsigned place) {
      const Accumulator& sums = tile.sums[0][across];
      sumsOf(wave)[place] = Quad{sums[item], sums[item + 1], sums[item + 2], sums[item + 3]};
    });
  }
  __syncthreads();
  if (wave > 0) return;
#pragma unroll
  for (unsigned other = 1; other < Waves; ++other) {
    forEachQuad<kAcross>([&](unsigned across, unsigned item, unsigned place) {
      const Quad quad = sumsOf(other)[place];
#pragma unroll
      for (unsigned at = 0; at < 4; ++at) tile.sums[0][across][item + at] += quad[at];
    });
  }
  tile.finish({bias, residual, out, n, activation}, reinterpret_cast<float*>(sharedElements()),
              firstRow, firstColumn, m);
}
