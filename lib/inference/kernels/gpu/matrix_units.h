// One interface to three kinds of matrix units. A wave computes, in f32 from f16,
//
//   sums[row][column] += left[row][depth] * right[column][depth]
//
// for 16 rows, 16 columns and a depth of kStep. Operands come from shared memory, where the rows of
// both are `stride` apart and aligned to 16 bytes. Each lane holds kItems of the sums, from
// kLaneRows rows. The lanes that share a row differ in the bits from kRowBitsFirst to kRowBitsEnd.

constexpr unsigned kSide = 16;
constexpr unsigned kItems = kSide * kSide / kWave;
// Halves in 128 bits. Padding rows of shared memory by as much spreads them over the banks.
constexpr unsigned kRun = 8;

#if defined(USE_TENSOR_CORES)

constexpr unsigned kStep = 16;
constexpr unsigned kLaneRows = 2, kRowBitsFirst = 1, kRowBitsEnd = 4;

struct Sums {
  float items[kItems];

  __device__ __forceinline__ float& operator[](unsigned item) { return items[item]; }
};
using Operand = Bits128;

__device__ __forceinline__ unsigned laneRowOf(unsigned item) { return item / 2 % 2; }
__device__ __forceinline__ unsigned rowOf(unsigned item) {
  return laneIndex() / 4 + laneRowOf(item) * 8;
}
__device__ __forceinline__ unsigned columnOf(unsigned item) {
  return laneIndex() % 4 * 2 + item % 2 + item / 4 * 8;
}

// Each eight lanes name the rows of one 8 by 8 quarter.
__device__ __forceinline__ Operand loadQuarters(const Element* row) {
  Operand to;
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to.x), "=r"(to.y), "=r"(to.z), "=r"(to.w)
               : "r"(unsigned(__cvta_generic_to_shared(row)))
               : "memory");
  return to;
}

__device__ __forceinline__ Operand loadLeft(const Element* tile, unsigned stride) {
  return loadQuarters(tile + laneIndex() % 16 * stride + laneIndex() / 16 * 8);
}

__device__ __forceinline__ Operand loadRight(const Element* tile, unsigned stride) {
  const unsigned lane = laneIndex();
  return loadQuarters(tile + (lane % 8 + lane / 16 * 8) * stride + lane / 8 % 2 * 8);
}

__device__ __forceinline__ void multiplyHalf(float* sums, Operand left, unsigned near,
                                             unsigned far) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
      : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(near), "r"(far));
}

__device__ __forceinline__ void multiplyAdd(Sums& sums, Operand left, Operand right) {
  multiplyHalf(sums.items, left, right.x, right.y);
  multiplyHalf(sums.items + 4, left, right.z, right.w);
}

#else

// AMD's instructions give a lane part of one column. With the operands swapped that is one row.
constexpr unsigned kLaneRows = 1, kRowBitsFirst = kSide, kRowBitsEnd = kWave;

using Sums = float __attribute__((ext_vector_type(kItems)));
using EightHalves = _Float16 __attribute__((ext_vector_type(8)));

__device__ __forceinline__ unsigned laneRowOf(unsigned /*item*/) { return 0; }
__device__ __forceinline__ unsigned rowOf(unsigned /*item*/) { return laneIndex() % kSide; }

#if defined(USE_MFMA)

// Two instructions deep, so that a lane reads 128 bits. Both operands split the depth alike.
constexpr unsigned kStep = 32;
using Operand = EightHalves;

__device__ __forceinline__ unsigned columnOf(unsigned item) {
  return laneIndex() / kSide * 4 + item;
}

__device__ __forceinline__ Operand loadLeft(const Element* tile, unsigned stride) {
  return *reinterpret_cast<const Operand*>(tile + rowOf(0) * stride + laneIndex() / kSide * kRun);
}

__device__ __forceinline__ void multiplyAdd(Sums& sums, Operand left, Operand right) {
  sums = __builtin_amdgcn_mfma_f32_16x16x16f16(right.lo, left.lo, sums, 0, 0, 0);
  sums = __builtin_amdgcn_mfma_f32_16x16x16f16(right.hi, left.hi, sums, 0, 0, 0);
}

#else

constexpr unsigned kStep = 16;
using Operand = _Float16 __attribute__((ext_vector_type(16)));

__device__ __forceinline__ unsigned columnOf(unsigned item) {
  return 2 * item + laneIndex() / kSide;
}

// Both halves of the wave hold the whole operand.
__device__ __forceinline__ Operand loadLeft(const Element* tile, unsigned stride) {
  const auto* row = reinterpret_cast<const EightHalves*>(tile + rowOf(0) * stride);
  Operand operand;
  operand.lo = row[0];
  operand.hi = row[1];
  return operand;
}

__device__ __forceinline__ void multiplyAdd(Sums& sums, Operand left, Operand right) {
  sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(right, left, sums);
}

#endif

__device__ __forceinline__ Operand loadRight(const Element* tile, unsigned stride) {
  return loadLeft(tile, stride);
}

#endif

// A tile of a matrix on its way to shared memory. It waits in registers, so that fetching the next
// tile overlaps the work on this one.
template <unsigned Rows, unsigned Columns, unsigned Threads>
struct StagedTile {
  static constexpr unsigned kStride = Columns + kRun;
  static constexpr unsigned kSize = Rows * kStride;
  static constexpr unsigned kRunsInRow = Columns / kRun;
  static constexpr unsigned kRowsAtOnce = Threads / kRunsInRow;
  static constexpr unsigned kParts = Rows / kRowsAtOnce;
  static_assert(kParts * Threads * kRun == Rows * Columns, "the threads must share it evenly");

  Bits128 runs[kParts];

  static __device__ __forceinline__ unsigned row(unsigned part) {
    return part * kRowsAtOnce + threadIdx.x / kRunsInRow;
  }
  static __device__ __forceinline__ unsigned column() { return threadIdx.x % kRunsInRow * kRun; }

  // `rows` and `columns` are what is left of the matrix. Past its end the last row repeats, which
  // needs no branch, and columns are zeros.
  __device__ __forceinline__ void fetch(const Element* corner, size_t stride, unsigned rows,
                                        unsigned columns = Columns) {
    if (column() < columns) {
#pragma unroll
      for (unsigned part = 0; part < kParts; ++part) {
        runs[part] = load128(corner + (atMost(row(part), rows - 1) * stride + column()));
      }
    } else {
#pragma unroll
      for (Bits128& run : runs) run = Bits128{};
    }
  }

  __device__ __forceinline__ void put(Element* tile) const {
#pragma unroll
    for (unsigned part = 0; part < kParts; ++part) {
      store128(tile + row(part) * kStride + column(), runs[part]);
    }
  }

  __device__ __forceinline__ void putTransposed(Element* tile, unsigned stride) const {
#pragma unroll
    for (unsigned part = 0; part < kParts; ++part) {
      const auto run = kernelpact::bitCast<Run<Element, kRun>>(runs[part]);
#pragma unroll
      for (unsigned item = 0; item < kRun; ++item) {
        tile[(column() + item) * stride + row(part)] = run.items[item];
      }
    }
  }
};
