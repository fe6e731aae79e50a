#pragma once

// HIP's intrinsics for bits, casts and fast math.

#include "../basics.h"
#include "math_library.h"

KERNELPACT_INLINE int __popc(unsigned bits) { return __builtin_popcount(bits); }
KERNELPACT_INLINE int __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
KERNELPACT_INLINE int __clz(int bits) { return bits == 0 ? 32 : __builtin_clz(bits); }
KERNELPACT_INLINE int __clzll(long long bits) { return bits == 0 ? 64 : __builtin_clzll(bits); }
KERNELPACT_INLINE int __ffs(int bits) { return __builtin_ffs(bits); }
KERNELPACT_INLINE int __ffsll(long long bits) { return __builtin_ffsll(bits); }

KERNELPACT_INLINE unsigned __brev(unsigned bits) {
  bits = (bits & 0x55555555U) << 1 | (bits >> 1 & 0x55555555U);
  bits = (bits & 0x33333333U) << 2 | (bits >> 2 & 0x33333333U);
  return __builtin_bswap32((bits & 0x0f0f0f0fU) << 4 | (bits >> 4 & 0x0f0f0f0fU));
}

KERNELPACT_INLINE unsigned long long __brevll(unsigned long long bits) {
  return uint64_t{__brev(bits)} << 32 | __brev(bits >> 32);
}

KERNELPACT_INLINE unsigned __byte_perm(unsigned low, unsigned high, unsigned selectors) {
  const uint64_t bytes = uint64_t{high} << 32 | low;
  unsigned result = 0;
  for (int place = 0; place < 4; ++place) {
    result |= unsigned(bytes >> 8 * (selectors >> 4 * place & 7) & 0xff) << 8 * place;
  }
  return result;
}

KERNELPACT_INLINE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t{high} << 32 | low) << (shift & 31) >> 32;
}

KERNELPACT_INLINE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t{high} << 32 | low) >> (shift & 31);
}

KERNELPACT_INLINE int __mulhi(int left, int right) { return int64_t{left} * right >> 32; }
KERNELPACT_INLINE unsigned __umulhi(unsigned left, unsigned right) {
  return uint64_t{left} * right >> 32;
}
KERNELPACT_INLINE long long __mul64hi(long long left, long long right) {
  return __int128_t{left} * right >> 64;
}
KERNELPACT_INLINE unsigned long long __umul64hi(unsigned long long left, unsigned long long right) {
  return __uint128_t{left} * right >> 64;
}
KERNELPACT_INLINE unsigned __umul24(unsigned left, unsigned right) {
  return (left & 0xffffff) * (right & 0xffffff);
}
KERNELPACT_INLINE int __mul24(int left, int right) {
  return unsigned(int(unsigned(left) << 8) >> 8) * unsigned(int(unsigned(right) << 8) >> 8);
}

#define KERNELPACT_CONVERSION(name, From, To, result) \
  KERNELPACT_INLINE To name(From value) { return result; }
#define KERNELPACT_BIT_CAST(name, From, To) \
  KERNELPACT_CONVERSION(name, From, To, kernelpact::bitCast<To>(value))

KERNELPACT_BIT_CAST(__float_as_int, float, int)
KERNELPACT_BIT_CAST(__float_as_uint, float, unsigned)
KERNELPACT_BIT_CAST(__int_as_float, int, float)
KERNELPACT_BIT_CAST(__uint_as_float, unsigned, float)
KERNELPACT_BIT_CAST(__double_as_longlong, double, long long)
KERNELPACT_BIT_CAST(__longlong_as_double, long long, double)

namespace kernelpact {

// GPUs clamp, and turn a NaN into zero.
template <typename Integer>
KERNELPACT_INLINE Integer saturate(double value) {
  constexpr bool isSigned = Integer(-1) < 0;
  constexpr double least = isSigned ? INT_MIN : 0.0;
  constexpr double greatest = isSigned ? INT_MAX : UINT_MAX;
  return isnan(value) ? 0 : Integer(min(max(value, least), greatest));
}

}  // namespace kernelpact

#define KERNELPACT_TO_INTEGER(name, From, To)                                       \
  KERNELPACT_CONVERSION(name##_rn, From, To, kernelpact::saturate<To>(rint(value))) \
  KERNELPACT_CONVERSION(name##_rz, From, To, kernelpact::saturate<To>(value))       \
  KERNELPACT_CONVERSION(name##_ru, From, To, kernelpact::saturate<To>(ceil(value))) \
  KERNELPACT_CONVERSION(name##_rd, From, To, kernelpact::saturate<To>(floor(value)))

KERNELPACT_TO_INTEGER(__float2int, float, int)
KERNELPACT_TO_INTEGER(__float2uint, float, unsigned)
KERNELPACT_TO_INTEGER(__double2int, double, int)
KERNELPACT_CONVERSION(__int2float_rn, int, float, value)
KERNELPACT_CONVERSION(__uint2float_rn, unsigned, float, value)
KERNELPACT_CONVERSION(__int2double_rn, int, double, value)
KERNELPACT_CONVERSION(__double2float_rn, double, float, value)

// The C library declares functions of these names and does not export them.
#define KERNELPACT_FAST_MATH(name) extern "C" float __##name(float) noexcept __asm__(#name);

KERNELPACT_FAST_MATH(cosf)
KERNELPACT_FAST_MATH(exp10f)
KERNELPACT_FAST_MATH(expf)
KERNELPACT_FAST_MATH(log10f)
KERNELPACT_FAST_MATH(log2f)
KERNELPACT_FAST_MATH(logf)
KERNELPACT_FAST_MATH(sinf)
KERNELPACT_FAST_MATH(tanf)
extern "C" float __powf(float, float) noexcept __asm__("powf");
extern "C" void __sincosf(float, float*, float*) noexcept __asm__("sincosf");

KERNELPACT_CONVERSION(__saturatef, float, float, min(max(value, 0.0f), 1.0f))
KERNELPACT_CONVERSION(__frcp_rn, float, float, 1 / value)
KERNELPACT_CONVERSION(__fsqrt_rn, float, float, sqrtf(value))
KERNELPACT_CONVERSION(__frsqrt_rn, float, float, rsqrtf(value))

namespace kernelpact {

// Hides a rounded value from the optimiser, which would fuse it into a multiply-add.
template <typename Value>
KERNELPACT_INLINE Value unfused(Value value) {
  volatile Value rounded = value;
  return rounded;
}

}  // namespace kernelpact

#define KERNELPACT_ROUNDED(name, op)                                                     \
  KERNELPACT_INLINE float __f##name##_rn(float left, float right) {                      \
    return kernelpact::unfused(kernelpact::unfused(left) op kernelpact::unfused(right)); \
  }                                                                                      \
  KERNELPACT_INLINE double __d##name##_rn(double left, double right) {                   \
    return kernelpact::unfused(kernelpact::unfused(left) op kernelpact::unfused(right)); \
  }

KERNELPACT_ROUNDED(add, +)
KERNELPACT_ROUNDED(sub, -)
KERNELPACT_ROUNDED(mul, *)
KERNELPACT_ROUNDED(div, /)

KERNELPACT_INLINE float __fdividef(float left, float right) { return left / right; }
KERNELPACT_INLINE float __fmaf_rn(float one, float two, float addend) {
  return fmaf(one, two, addend);
}

template <typename Value>
KERNELPACT_INLINE Value __ldg(const Value* address) {
  return *address;
}
