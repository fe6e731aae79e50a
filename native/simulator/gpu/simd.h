// Lanes map onto the host's vector units. The library is built for any processor of its kind, so
// the code that matters most is compiled a second time for AVX2.
#pragma once

#include "simulator/gpu/integers.h"

// Promises that no iteration of the next loop depends on another.
#if defined(__clang__)
#define INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#else
#define INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

namespace kernelpact::simulator {

#if defined(__x86_64__)
#define WIDE_VECTORS gnu::target("avx2,fma")
inline const bool hasWideVectors = [] {
  __builtin_cpu_init();
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}();
#else
#define WIDE_VECTORS
constexpr bool hasWideVectors = false;
#endif

template <auto function, typename... Values>
[[gnu::flatten, WIDE_VECTORS]] void runWide(Values... values) {
  function(values...);
}

template <auto function, typename... Values>
[[gnu::flatten, gnu::noinline]] void runPortable(Values... values) {
  function(values...);
}

// Calls the function, compiled with all that it calls in this file for the widest vectors there
// are.
template <auto function, typename... Values>
[[gnu::always_inline]] inline void vectorised(Values... values) {
  hasWideVectors ? runWide<function>(values...) : runPortable<function>(values...);
}

// One register of eight neighbouring lanes, at any alignment.
constexpr size_t octetLanes = 8;
using Octet [[gnu::vector_size(4 * octetLanes), gnu::aligned(1), gnu::may_alias]] = u32;

inline Octet& octetAt(void* words) { return *static_cast<Octet*>(words); }
inline const Octet& octetAt(const void* words) { return *static_cast<const Octet*>(words); }

[[gnu::always_inline]] inline bool isZero(const Octet& words) {
  u64 pairs[octetLanes / 2];
  std::memcpy(pairs, &words, sizeof pairs);
  return (pairs[0] | pairs[1] | pairs[2] | pairs[3]) == 0;
}

[[gnu::always_inline]] inline u32 largestOf(const Octet& words) {
  u32 largest = 0;
  for (size_t lane = 0; lane < octetLanes; ++lane)
    largest = words[lane] > largest ? words[lane] : largest;
  return largest;
}

// Calls `visit` with each lane of the mask, in rising order.
template <typename Visit>
[[gnu::always_inline]] inline void forEachLane(u64 mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) visit(static_cast<unsigned>(__builtin_ctzll(mask)));
}

// Calls `visit` with every lane. The inner loop has a fixed length, so that it vectorises. Arrays
// of lanes must be the same or apart.
template <typename Visit>
[[gnu::always_inline]] inline void forAllLanes(size_t lanes, Visit visit) {
  for (size_t first = 0; first < lanes; first += 32) {
    INDEPENDENT_ITERATIONS
    for (size_t lane = 0; lane < 32; ++lane) visit(first + lane);
  }
}

}  // namespace kernelpact::simulator
