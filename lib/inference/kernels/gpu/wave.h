// Arithmetic, sums across a wave, and wide accesses.

__device__ __forceinline__ float larger(float left, float right) { return fmaxf(left, right); }
__device__ __forceinline__ float exponential(float x) { return __expf(x); }

__device__ __forceinline__ float reciprocal(float x) {
#if defined(__HIP_PLATFORM_NVIDIA__)
  return __fdividef(1.0f, x);
#else
  return __builtin_amdgcn_rcpf(x);
#endif
}

__device__ __forceinline__ unsigned laneIndex() { return threadIdx.x % kWave; }
__device__ __forceinline__ unsigned waveIndex() { return threadIdx.x / kWave; }

// These combine the lanes whose numbers differ only in the bits from First up to, but without, End.
// The whole wave must call them.
template <unsigned First = 1, unsigned End = kWave>
__device__ __forceinline__ float sumAcross(float value) {
#pragma unroll
  for (unsigned bit = First; bit < End; bit *= 2) value += __shfl_xor_sync(~0U, value, bit);
  return value;
}

template <unsigned First = 1, unsigned End = kWave>
__device__ __forceinline__ float largestAcross(float value) {
#pragma unroll
  for (unsigned bit = First; bit < End; bit *= 2) {
    value = larger(value, __shfl_xor_sync(~0U, value, bit));
  }
  return value;
}

// Neighbours in memory that move in one access.
template <typename Item, unsigned Count>
struct alignas(Count * sizeof(Item)) Run {
  Item items[Count];

  __device__ __forceinline__ float operator[](unsigned index) const { return float(items[index]); }
};

// As bits, a run is sure to move whole and to stay packed in registers.
#if defined(__HIP_PLATFORM_NVIDIA__)
using Bits128 = uint4;
#else
using Bits128 = unsigned __attribute__((ext_vector_type(4)));
#endif

__device__ __forceinline__ Bits128 load128(const void* from) {
  return *static_cast<const Bits128*>(from);
}

__device__ __forceinline__ void store128(void* to, Bits128 bits) {
  *static_cast<Bits128*>(to) = bits;
}

template <unsigned Count, typename Item>
__device__ __forceinline__ Run<Item, Count> loadRun(const Item* from) {
  if constexpr (Count == 1) {
    return {{*from}};
  } else {
    return kernelpact::bitCast<Run<Item, Count>>(load128(from));
  }
}

template <typename Item, unsigned Count>
__device__ __forceinline__ void storeRun(Item* to, Run<Item, Count> run) {
  if constexpr (Count == 1) {
    *to = run.items[0];
  } else {
    store128(to, kernelpact::bitCast<Bits128>(run));
  }
}
