// The narrow float formats. Conversions avoid branches, so that loops over lanes vectorise.
#pragma once

#include <bit>

#include "simulator/gpu/integers.h"

namespace kernelpact::simulator {

inline u32 bitsOf(float value) { return std::bit_cast<u32>(value); }
inline float floatOf(u32 bits) { return std::bit_cast<float>(bits); }

struct Half {
  u16 bits;

  operator float() const {
    const u32 magnitude = bits & 0x7fffU;
    const u32 normal = (magnitude << 13) + (magnitude >= 0x7c00 ? 224U << 23 : 112U << 23);
    const u32 subnormal = bitsOf(static_cast<float>(static_cast<i32>(magnitude)) * 0x1p-24F);
    return floatOf((bits & 0x8000U) << 16 | (magnitude < 0x400 ? subnormal : normal));
  }
};

// Rounds to nearest, ties to even.
inline Half half(float value) {
  const u32 magnitude = bitsOf(value) & 0x7fffffff;
  // Adding 0.5 makes the host round to the unit of a subnormal half.
  const u32 subnormal = bitsOf(floatOf(magnitude) + 0.5F) - bitsOf(0.5F);
  const u32 normal = (magnitude - (112U << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
  const u32 beyond = magnitude > 0x7f800000 ? 0x7e00 : 0x7c00;
  const u32 finite = magnitude < (113U << 23) ? subnormal : normal;
  const u32 rounded = magnitude >= (143U << 23) ? beyond : finite;
  return {static_cast<u16>(rounded | (bitsOf(value) >> 16 & 0x8000))};
}

// Narrowing to an odd float first keeps the second rounding from being a double one.
inline Half half(double value) {
  const auto nearest = static_cast<float>(value);
  const bool isInexact = nearest != value && value == value;
  const bool wentOutward = __builtin_fabs(nearest) > __builtin_fabs(value);
  return half(floatOf((bitsOf(nearest) - u32{wentOutward}) | u32{isInexact}));
}

inline Half halfTowardZero(float value) {
  const Half nearest = half(value);
  const bool wentOutward = __builtin_fabsf(nearest) > __builtin_fabsf(value);
  return {static_cast<u16>(nearest.bits - u16{wentOutward})};
}

inline Half lowHalf(u32 pair) { return {static_cast<u16>(pair)}; }
inline Half highHalf(u32 pair) { return {static_cast<u16>(pair >> 16)}; }
inline u32 packHalves(u16 low, u16 high) { return low | u32{high} << 16; }

inline float lowBfloat(u32 pair) { return floatOf(pair << 16); }
inline float highBfloat(u32 pair) { return floatOf(pair & 0xffff0000); }

inline u16 bfloatBits(float value) {
  const u32 bits = bitsOf(value);
  return value != value ? (bits >> 16 | 0x40) : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

// The 8-bit formats of gfx942 have no infinity and no negative zero, whose code means NaN.
template <unsigned mantissaBits>
struct Float8 {
  static constexpr int bias = 1 << (6 - mantissaBits);
  static constexpr u32 nan = 0x80;

  static float decode(u32 code) {
    if ((code & 0xff) == nan) return __builtin_nanf("");
    const auto exponent = static_cast<int>(bitField(code, mantissaBits, 7 - mantissaBits));
    const u32 digits = bitField(code, 0, mantissaBits) | u32{exponent != 0} << mantissaBits;
    const int scale = (exponent == 0 ? 1 : exponent) - bias - static_cast<int>(mantissaBits);
    const float magnitude = __builtin_ldexpf(static_cast<float>(digits), scale);
    return bitAt(code, 7) ? -magnitude : magnitude;
  }

  static u32 encode(float value) {
    const float magnitude = __builtin_fabsf(value);
    if (!(magnitude < 0x1p20F)) return nan;
    const int biased = static_cast<int>(bitsOf(magnitude) >> 23) - 127 + bias;
    const int exponent = biased < 1 ? 1 : biased;
    const int scale = static_cast<int>(mantissaBits) + bias - exponent;
    const auto digits = static_cast<u32>(__builtin_rintf(__builtin_ldexpf(magnitude, scale)));
    const u32 code = ((exponent - 1) << mantissaBits) + digits;
    if (code > 0x7f) return nan;
    return code == 0 ? 0 : code | (bitsOf(value) >> 24 & 0x80);
  }
};

using Fp8 = Float8<3>;
using Bf8 = Float8<2>;

}  // namespace kernelpact::simulator
