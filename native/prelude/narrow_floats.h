#pragma once

// __half, __hip_bfloat16 and their pairs, where the compiler does not bring them. Arithmetic goes
// through float, which is wide enough that + - * / still round correctly.

#include "basics.h"

namespace kernelpact {

struct HalfFormat {
#if defined(KERNELPACT_NVIDIA)
  static KERNELPACT_INLINE float widen(unsigned short bits) {
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }

  static KERNELPACT_INLINE unsigned short narrow(float value) {
    unsigned short bits;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    return bits;
  }
#else
  // Selections in place of branches let loops over halves vectorise.
  static KERNELPACT_INLINE float widen(unsigned short bits) {
    const unsigned magnitude = bits & 0x7fffU;
    const unsigned rebias = magnitude >= 0x7c00U ? 255 - 31 : 127 - 15;
    const unsigned normal = (magnitude << 13) + (rebias << 23);
    const unsigned subnormal = bitCast<unsigned>(float(int(magnitude)) * 0x1p-24f);
    return bitCast<float>((magnitude < 0x400U ? subnormal : normal) | (bits & 0x8000U) << 16);
  }

  static KERNELPACT_INLINE unsigned short narrow(float value) {
    const unsigned bits = bitCast<unsigned>(value);
    const unsigned magnitude = bits & 0x7fffffffU;
    const unsigned toEven = 0xfffU + (magnitude >> 13 & 1);
    const unsigned normal = (magnitude - ((127U - 15) << 23) + toEven) >> 13;
    // Floats near one half are spaced as subnormal halves are, so the addition does the rounding.
    const unsigned subnormal = bitCast<unsigned>(bitCast<float>(magnitude) + 0.5f) - 0x3f000000U;
    const unsigned finite = magnitude < 0x38800000U ? subnormal : normal;
    const unsigned beyond = magnitude > 0x7f800000U ? 0x7e00U : 0x7c00U;
    return (magnitude < 0x47800000U ? finite : beyond) | (bits >> 16 & 0x8000U);
  }
#endif
};

struct BfloatFormat {
  static KERNELPACT_INLINE float widen(unsigned short bits) {
    return bitCast<float>(unsigned{bits} << 16);
  }

  static KERNELPACT_INLINE unsigned short narrow(float value) {
    const unsigned bits = bitCast<unsigned>(value);
    const bool isNan = (bits & 0x7fffffffU) > 0x7f800000U;
    return (isNan ? bits | 0x400000U : bits + 0x7fffU + (bits >> 16 & 1)) >> 16;
  }
};

template <typename Format>
struct Narrow {
  unsigned short data;

  Narrow() = default;
  KERNELPACT_INLINE Narrow(float value) : data(Format::narrow(value)) {}
  KERNELPACT_INLINE operator float() const { return Format::widen(data); }
};

template <typename Element>
struct alignas(4) Pair {
  Element x, y;
};

// Mixed with any other type, a narrow float takes part as a float.
#define KERNELPACT_NARROW_OPERATOR(op)                                                        \
  template <typename Format>                                                                  \
  KERNELPACT_INLINE Narrow<Format> operator op(Narrow<Format> left, Narrow<Format> right) {   \
    return float(left) op float(right);                                                       \
  }                                                                                           \
  template <typename Format>                                                                  \
  KERNELPACT_INLINE Narrow<Format>& operator op##=(Narrow<Format>& left, float right) {       \
    return left = float(left) op right;                                                       \
  }                                                                                           \
  template <typename Element>                                                                 \
  KERNELPACT_INLINE Pair<Element> operator op(Pair<Element> left, Pair<Element> right) {      \
    return {left.x op right.x, left.y op right.y};                                            \
  }                                                                                           \
  template <typename Element>                                                                 \
  KERNELPACT_INLINE Pair<Element>& operator op##=(Pair<Element>& left, Pair<Element> right) { \
    return left = left op right;                                                              \
  }

KERNELPACT_NARROW_OPERATOR(+)
KERNELPACT_NARROW_OPERATOR(-)
KERNELPACT_NARROW_OPERATOR(*)
KERNELPACT_NARROW_OPERATOR(/)

template <typename Format>
KERNELPACT_INLINE Narrow<Format> operator-(Narrow<Format> value) {
  value.data ^= 0x8000;
  return value;
}

template <typename Element>
KERNELPACT_INLINE Pair<Element> operator-(Pair<Element> pair) {
  return {-pair.x, -pair.y};
}

}  // namespace kernelpact

#include "narrow_functions.h"
