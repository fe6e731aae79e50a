// Arithmetic, sums across a wave or a block, and wide accesses. ../../operators/target.ts defines
// ELEMENT, WAVE_SIZE and the kind of matrix units.

using Element = ELEMENT;
constexpr unsigned kWave = WAVE_SIZE;
constexpr bool kIsHalf = kernelpact::Same<Element, __half>::value;

KERNELPACT_INLINE float larger(float left, float right) { return fmaxf(left, right); }

KERNELPACT_INLINE float powerOfTwo(float x) {
#if defined(KERNELPACT_NVIDIA)
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return __builtin_amdgcn_exp2f(x);
#endif
}

constexpr float kLog2OfE = 1.44269504f;

KERNELPACT_INLINE float exponential(float x) { return powerOfTwo(x * kLog2OfE); }

KERNELPACT_INLINE float reciprocal(float x) {
#if defined(KERNELPACT_NVIDIA)
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
#else
  return __builtin_amdgcn_rcpf(x);
#endif
}

KERNELPACT_INLINE unsigned laneIndex() { return threadIdx.x % kWave; }
KERNELPACT_INLINE unsigned waveIndex() { return threadIdx.x / kWave; }

// Known to be the same in every lane, it keeps addresses and branches that follow from it in scalar
// registers. The whole wave must call it.
KERNELPACT_INLINE unsigned scalarWaveIndex() {
#if defined(KERNELPACT_NVIDIA)
  return __shfl_sync(~0U, waveIndex(), 0);
#else
  return __builtin_amdgcn_readfirstlane(waveIndex());
#endif
}

KERNELPACT_INLINE void syncBlock() { __syncthreads(); }

// These combine the lanes whose numbers differ only in the bits from First up to, but without, End.
// The whole wave must call them.
template <unsigned First = 1, unsigned End = kWave, typename Value, typename Combine>
KERNELPACT_INLINE Value acrossWave(Value value, Combine combine) {
#pragma unroll
  for (unsigned bit = First; bit < End; bit *= 2) {
    value = combine(value, __shfl_xor_sync(~0U, value, bit));
  }
  return value;
}

template <unsigned First = 1, unsigned End = kWave>
KERNELPACT_INLINE float sumAcross(float value) {
  return acrossWave<First, End>(value, [](float left, float right) { return left + right; });
}

template <unsigned First = 1, unsigned End = kWave>
KERNELPACT_INLINE float largestAcross(float value) {
  return acrossWave<First, End>(value, [](float left, float right) { return larger(left, right); });
}

// The whole block must call it, and every thread gets the same result.
template <unsigned Threads, typename Value, typename Combine>
KERNELPACT_INLINE Value acrossBlock(Value value, Combine combine) {
  __shared__ Value ofWaves[Threads / kWave];
  value = acrossWave(value, combine);
  if (laneIndex() == 0) ofWaves[waveIndex()] = value;
  __syncthreads();
  value = acrossWave<1, Threads / kWave>(ofWaves[laneIndex() % (Threads / kWave)], combine);
  __syncthreads();
  return value;
}

// As bits, a vector is sure to move whole and to stay packed in registers.
#if defined(KERNELPACT_NVIDIA)
using Bits128 = uint4;
#else
using Bits128 = unsigned __attribute__((ext_vector_type(4)));
#endif

// The elements in 128 bits.
constexpr unsigned kVec = sizeof(Bits128) / sizeof(Element);

KERNELPACT_INLINE Bits128 load128(const void* from) { return *static_cast<const Bits128*>(from); }
KERNELPACT_INLINE void store128(void* to, Bits128 bits) { *static_cast<Bits128*>(to) = bits; }

KERNELPACT_INLINE void loadWords(unsigned* to, const void* from) {
  const Bits128 bits = load128(from);
  to[0] = bits.x, to[1] = bits.y, to[2] = bits.z, to[3] = bits.w;
}

// Neighbours in memory that move in one access: one item, or 128 bits.
template <typename Item, unsigned Count>
struct alignas(Count * sizeof(Item)) Vec {
  Item items[Count];

  KERNELPACT_INLINE float operator[](unsigned index) const { return float(items[index]); }
};

template <unsigned Count, typename Item>
KERNELPACT_INLINE Vec<Item, Count> loadVec(const Item* from) {
  if constexpr (Count == 1) {
    return {{*from}};
  } else {
    return kernelpact::bitCast<Vec<Item, Count>>(load128(from));
  }
}

// Two elements of 16 bits in a word.
template <typename Item = Element>
KERNELPACT_INLINE unsigned packPair(float low, float high) {
#if defined(USE_MMA_SYNC)
  unsigned pair;
  if constexpr (kIsHalf) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  }
  return pair;
#else
  return kernelpact::bitCast<unsigned>(Vec<Item, 2>{{Item(low), Item(high)}});
#endif
}

template <typename Item, unsigned Count>
KERNELPACT_INLINE void storeVec(Item* to, const float (&values)[Count]) {
  if constexpr (Count == 1) {
    *to = Item(values[0]);
  } else if constexpr (Count == 4) {
    const Vec<float, 4> vec{{values[0], values[1], values[2], values[3]}};
    store128(to, kernelpact::bitCast<Bits128>(vec));
  } else {
    const auto pair = [&](unsigned at) { return packPair<Item>(values[at], values[at + 1]); };
    store128(to, Bits128{pair(0), pair(2), pair(4), pair(6)});
  }
}
