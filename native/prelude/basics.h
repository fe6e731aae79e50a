#pragma once

// The little of <type_traits> and <bit> that the prelude needs.

#define KERNELPACT_INLINE __device__ inline __attribute__((always_inline))

namespace kernelpact {

template <bool Condition, typename Type>
struct EnableIf {};
template <typename Type>
struct EnableIf<true, Type> {
  using Result = Type;
};

template <bool Condition, typename Type = int>
using When = typename EnableIf<Condition, Type>::Result;

// Keeps a parameter out of template argument deduction.
template <typename Type>
using Exactly = When<true, Type>;

template <typename Left, typename Right>
struct Same {
  static constexpr bool value = false;
};
template <typename Type>
struct Same<Type, Type> {
  static constexpr bool value = true;
};

template <typename To, typename From>
KERNELPACT_INLINE To bitCast(From from) {
  static_assert(sizeof(To) == sizeof(From), "the sizes differ");
  To to;
#if defined(KERNELPACT_NVIDIA)
  memcpy(&to, &from, sizeof to);
#else
  __builtin_memcpy(&to, &from, sizeof to);
#endif
  return to;
}

}  // namespace kernelpact
