// The tables of vector operations. A row holds only its loop over plain arrays of lanes. Operands,
// modifiers and masking are VectorStep's business, which keeps rows short and quick to compile.
#pragma once

#include <span>
#include <string_view>

#include "simulator/gpu/isa/signature.h"

namespace kernelpact::simulator {

// A 64-bit value has its upper half `lanes` words after its lower, as a pair of registers does.
// The result may be the same array as a source.
struct LaneArrays {
  const u32* sources[maxSources];
  u32* values;
  u32* flags;
  size_t lanes;
};

using LaneKernel = void (*)(const LaneArrays&);

#if defined(__x86_64__)
#define KERNELPACT_WIDE_VECTORS gnu::target("avx2,fma")
inline bool hasWideVectors() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}
#else
#define KERNELPACT_WIDE_VECTORS
inline bool hasWideVectors() { return false; }
#endif

struct VectorOperation {
  const char* names;  // "name:clamp" is the saturating form of an integer operation.
  Signature signature;
  LaneKernel kernel;
  LaneKernel wideKernel = nullptr;
  bool accumulates = false;  // The destination is also the last source.

  LaneKernel bestKernel() const {
    return wideKernel != nullptr && hasWideVectors() ? wideKernel : kernel;
  }
};

struct OneLane {
  const LaneArrays& arrays;
  size_t lane;

  template <typename T>
  [[gnu::always_inline]] T get(unsigned index) const {
    const u32* source = arrays.sources[index];
    if constexpr (sizeof(T) == 8) {
      return fromBits<T>(source[lane] | u64{source[arrays.lanes + lane]} << 32);
    } else {
      return fromBits<T>(source[lane]);
    }
  }
};

template <typename Function>
[[gnu::always_inline]] inline void computeLanes(const LaneArrays arrays) {
  using Operation = OperationTraits<Function>;
  for (size_t first = 0; first < arrays.lanes; first += 32) {
    // Results gather here, where the compiler can see that they overlap no source.
    u32 low[32];
    u32 high[32];
    u32 flags[32];
    for (size_t i = 0; i < 32; ++i) {
      const auto result = Operation::call(OneLane{arrays, first + i});
      if constexpr (Operation::hasValue) low[i] = static_cast<u32>(Operation::value(result));
      if constexpr (Operation::type.bits == 64) high[i] = Operation::value(result) >> 32;
      if constexpr (Operation::hasFlag) flags[i] = Operation::flag(result);
    }
    if constexpr (Operation::hasValue) std::memcpy(arrays.values + first, low, sizeof low);
    if constexpr (Operation::type.bits == 64) {
      std::memcpy(arrays.values + arrays.lanes + first, high, sizeof high);
    }
    if constexpr (Operation::hasFlag) std::memcpy(arrays.flags + first, flags, sizeof flags);
  }
}

template <typename Function>
[[gnu::flatten]] void portableKernel(const LaneArrays& arrays) {
  computeLanes<Function>(arrays);
}

template <typename Function>
[[gnu::flatten, KERNELPACT_WIDE_VECTORS]] void wideKernel(const LaneArrays& arrays) {
  computeLanes<Function>(arrays);
}

template <typename Function>
constexpr VectorOperation row(const char* names, Function) {
  return {names, OperationTraits<Function>::signature, portableKernel<Function>};
}

// A row that is worth compiling a second time, for processors with AVX2.
template <typename Function>
constexpr VectorOperation hot(const char* names, Function function) {
  VectorOperation operation = row(names, function);
  operation.wideKernel = wideKernel<Function>;
  return operation;
}

constexpr VectorOperation accumulating(VectorOperation operation) {
  operation.accumulates = true;
  return operation;
}

std::span<const VectorOperation> integerOperations();
std::span<const VectorOperation> floatOperations();
std::span<const VectorOperation> conversions();
std::span<const VectorOperation> comparisons();
std::span<const VectorOperation> dotProducts();

struct FoundOperation {
  const VectorOperation* operation;  // Null if there is none.
  u32 relations;                     // The flags that count as true.
};

FoundOperation findVectorOperation(std::string_view name);

inline u32 flushDenormal(u32 bits) { return (bits & 0x7f800000) == 0 ? bits & 0x80000000 : bits; }

}  // namespace kernelpact::simulator
