#pragma once

// The C library's math, declared so that a source may still include <cmath>. The overloads are
// templates, which lose to that header's own.

#include "../basics.h"
#include "../math_constants.h"

namespace kernelpact {

template <typename... Types>
using WhenFloats = When<(Same<Types, float>::value && ...), float>;

}  // namespace kernelpact

#define KERNELPACT_MATH(Result, name)                                 \
  extern "C" Result(double) name(double) noexcept;                    \
  extern "C" Result(float) name##f(float) noexcept;                   \
  template <typename Value, kernelpact::WhenFloats<Value>* = nullptr> \
  KERNELPACT_INLINE Result(float) name(Value value) {                 \
    return name##f(value);                                            \
  }
#define KERNELPACT_AS_OPERAND(Operand) Operand
#define KERNELPACT_AS_INT(Operand) int
#define KERNELPACT_AS_LONG(Operand) long
#define KERNELPACT_AS_LONG_LONG(Operand) long long
#define KERNELPACT_MATH1(name) KERNELPACT_MATH(KERNELPACT_AS_OPERAND, name)

// `Second` gives the second parameter's type from the first's.
#define KERNELPACT_MATH2(name, Second)                                                      \
  extern "C" double name(double, Second(double)) noexcept;                                  \
  extern "C" float name##f(float, Second(float)) noexcept;                                  \
  template <typename Value>                                                                 \
  KERNELPACT_INLINE kernelpact::WhenFloats<Value> name(Value value, Second(Value) second) { \
    return name##f(value, second);                                                          \
  }
#define KERNELPACT_AS_POINTER(Operand) Operand*
#define KERNELPACT_AS_INT_POINTER(Operand) int*

KERNELPACT_MATH1(acos)
KERNELPACT_MATH1(acosh)
KERNELPACT_MATH1(asin)
KERNELPACT_MATH1(asinh)
KERNELPACT_MATH1(atan)
KERNELPACT_MATH1(atanh)
KERNELPACT_MATH1(cbrt)
KERNELPACT_MATH1(ceil)
KERNELPACT_MATH1(cos)
KERNELPACT_MATH1(cosh)
KERNELPACT_MATH1(erf)
KERNELPACT_MATH1(erfc)
KERNELPACT_MATH1(exp)
KERNELPACT_MATH1(exp10)
KERNELPACT_MATH1(exp2)
KERNELPACT_MATH1(expm1)
KERNELPACT_MATH1(fabs)
KERNELPACT_MATH1(floor)
KERNELPACT_MATH1(lgamma)
KERNELPACT_MATH1(log)
KERNELPACT_MATH1(log10)
KERNELPACT_MATH1(log1p)
KERNELPACT_MATH1(log2)
KERNELPACT_MATH1(logb)
KERNELPACT_MATH1(nearbyint)
KERNELPACT_MATH1(rint)
KERNELPACT_MATH1(round)
KERNELPACT_MATH1(sin)
KERNELPACT_MATH1(sinh)
KERNELPACT_MATH1(sqrt)
KERNELPACT_MATH1(tan)
KERNELPACT_MATH1(tanh)
KERNELPACT_MATH1(tgamma)
KERNELPACT_MATH1(trunc)
KERNELPACT_MATH(KERNELPACT_AS_INT, ilogb)
KERNELPACT_MATH(KERNELPACT_AS_LONG, lrint)
KERNELPACT_MATH(KERNELPACT_AS_LONG, lround)
KERNELPACT_MATH(KERNELPACT_AS_LONG_LONG, llrint)
KERNELPACT_MATH(KERNELPACT_AS_LONG_LONG, llround)
KERNELPACT_MATH2(atan2, KERNELPACT_AS_OPERAND)
KERNELPACT_MATH2(copysign, KERNELPACT_AS_OPERAND)
KERNELPACT_MATH2(fdim, KERNELPACT_AS_OPERAND)
KERNELPACT_MATH2(fmax, KERNELPACT_AS_OPERAND)
KERNELPACT_MATH2(fmin, KERNELPACT_AS_OPERAND)
KERNELPACT_MATH2(fmod, KERNELPACT_AS_OPERAND)
KERNELPACT_MATH2(hypot, KERNELPACT_AS_OPERAND)
KERNELPACT_MATH2(nextafter, KERNELPACT_AS_OPERAND)
KERNELPACT_MATH2(pow, KERNELPACT_AS_OPERAND)
KERNELPACT_MATH2(remainder, KERNELPACT_AS_OPERAND)
KERNELPACT_MATH2(ldexp, KERNELPACT_AS_INT)
KERNELPACT_MATH2(scalbn, KERNELPACT_AS_INT)
KERNELPACT_MATH2(modf, KERNELPACT_AS_POINTER)
KERNELPACT_MATH2(frexp, KERNELPACT_AS_INT_POINTER)

extern "C" {
double fma(double, double, double) noexcept;
float fmaf(float, float, float) noexcept;
void sincos(double, double*, double*) noexcept;
void sincosf(float, float*, float*) noexcept;
double nan(const char*) noexcept;
float nanf(const char*) noexcept;
int abs(int) noexcept;
long labs(long) noexcept;
long long llabs(long long) noexcept;
}

template <typename Value>
KERNELPACT_INLINE kernelpact::WhenFloats<Value> fma(Value one, Value two, Value addend) {
  return fmaf(one, two, addend);
}

template <typename Value, kernelpact::When<!__is_class(Value)> = 0>
KERNELPACT_INLINE auto abs(Value value) {
  return value <= 0 ? 0 - value : +value;
}

#define KERNELPACT_CLASSIFY(name)                                  \
  template <typename Value, kernelpact::When<Value(0.5) != 0> = 0> \
  KERNELPACT_INLINE bool name(Value value) {                       \
    return __builtin_##name(value);                                \
  }

KERNELPACT_CLASSIFY(isfinite)
KERNELPACT_CLASSIFY(isinf)
KERNELPACT_CLASSIFY(isnan)
KERNELPACT_CLASSIFY(signbit)

// Of a number and a NaN, these give the number. The library's fminf would cost a call.
template <typename Left, typename Right>
KERNELPACT_INLINE auto min(Left left, Right right) -> decltype(left + right) {
  using Common = decltype(left + right);
  return Common(right) < Common(left) || left != left ? Common(right) : Common(left);
}

template <typename Left, typename Right>
KERNELPACT_INLINE auto max(Left left, Right right) -> decltype(left + right) {
  using Common = decltype(left + right);
  return Common(right) > Common(left) || left != left ? Common(right) : Common(left);
}

// Definitions for inlining only, so that the library's declarations stay valid.
#define KERNELPACT_INLINE_ONLY extern inline __attribute__((gnu_inline, always_inline))
KERNELPACT_INLINE_ONLY float fminf(float left, float right) noexcept { return min(left, right); }
KERNELPACT_INLINE_ONLY float fmaxf(float left, float right) noexcept { return max(left, right); }

// What GPUs add to the C library. Newer C libraries have some of these, hence the templates.
#define KERNELPACT_GPU_MATH(name, result)        \
  template <typename = void>                     \
  KERNELPACT_INLINE double name(double value) {  \
    return result;                               \
  }                                              \
  template <typename = void>                     \
  KERNELPACT_INLINE float name(float value) {    \
    return result;                               \
  }                                              \
  template <typename = void>                     \
  KERNELPACT_INLINE float name##f(float value) { \
    return result;                               \
  }

KERNELPACT_GPU_MATH(rsqrt, 1 / sqrt(value))
KERNELPACT_GPU_MATH(rcbrt, 1 / cbrt(value))
KERNELPACT_GPU_MATH(sinpi, sin(M_PI* remainder(double(value), 2.0)))
KERNELPACT_GPU_MATH(cospi, cos(M_PI* remainder(double(value), 2.0)))
KERNELPACT_GPU_MATH(normcdf, 0.5 * erfc(-M_SQRT1_2 * value))
