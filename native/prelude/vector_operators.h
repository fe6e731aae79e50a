#pragma once

// HIP's arithmetic on float4 and its kin, for platforms whose vector types are bare structs.
// They are templates, so a source's own operators win.

#include "basics.h"

#define KERNELPACT_EACH_VECTOR_FAMILY(apply) \
  apply(char, signed char);                  \
  apply(uchar, unsigned char);               \
  apply(short, short);                       \
  apply(ushort, unsigned short);             \
  apply(int, int);                           \
  apply(uint, unsigned);                     \
  apply(long, long);                         \
  apply(ulong, unsigned long);               \
  apply(longlong, long long);                \
  apply(ulonglong, unsigned long long);      \
  apply(float, float);                       \
  apply(double, double)

namespace kernelpact {

template <typename Type>
struct VectorTraits {};

template <typename Vector>
using ElementOf = typename VectorTraits<Vector>::Element;

template <typename Vector, typename Operation>
KERNELPACT_INLINE Vector combineLanes(Vector left, Vector right, Operation operation) {
  constexpr int lanes = sizeof(Vector) / sizeof(left.x);
  left.x = operation(left.x, right.x);
  if constexpr (lanes > 1) left.y = operation(left.y, right.y);
  if constexpr (lanes > 2) left.z = operation(left.z, right.z);
  if constexpr (lanes > 3) left.w = operation(left.w, right.w);
  return left;
}

template <typename Vector>
KERNELPACT_INLINE Vector broadcast(ElementOf<Vector> value) {
  return combineLanes(Vector{}, Vector{}, [value](auto, auto) { return value; });
}

}  // namespace kernelpact

#define KERNELPACT_MARK_VECTOR(name, type) \
  struct name;                             \
  template <>                              \
  struct kernelpact::VectorTraits<name> {  \
    using Element = type;                  \
  }

#define KERNELPACT_MARK_VECTORS(family, type) \
  KERNELPACT_MARK_VECTOR(family##1, type);    \
  KERNELPACT_MARK_VECTOR(family##2, type);    \
  KERNELPACT_MARK_VECTOR(family##3, type);    \
  KERNELPACT_MARK_VECTOR(family##4, type)

KERNELPACT_EACH_VECTOR_FAMILY(KERNELPACT_MARK_VECTORS);

#define KERNELPACT_VECTOR_OPERATOR(op)                                                           \
  template <typename Vector, typename = kernelpact::ElementOf<Vector>>                           \
  KERNELPACT_INLINE Vector operator op(Vector left, Vector right) {                              \
    return kernelpact::combineLanes(left, right, [](auto one, auto two) { return one op two; }); \
  }                                                                                              \
  template <typename Vector>                                                                     \
  KERNELPACT_INLINE Vector operator op(Vector left, kernelpact::ElementOf<Vector> right) {       \
    return left op kernelpact::broadcast<Vector>(right);                                         \
  }                                                                                              \
  template <typename Vector>                                                                     \
  KERNELPACT_INLINE Vector operator op(kernelpact::ElementOf<Vector> left, Vector right) {       \
    return kernelpact::broadcast<Vector>(left) op right;                                         \
  }                                                                                              \
  template <typename Vector, typename Right, typename = kernelpact::ElementOf<Vector>>           \
  KERNELPACT_INLINE Vector& operator op##=(Vector & left, Right right) {                         \
    return left = left op right;                                                                 \
  }

KERNELPACT_VECTOR_OPERATOR(+)
KERNELPACT_VECTOR_OPERATOR(-)
KERNELPACT_VECTOR_OPERATOR(*)
KERNELPACT_VECTOR_OPERATOR(/)

template <typename Vector, typename = kernelpact::ElementOf<Vector>>
KERNELPACT_INLINE Vector operator-(Vector vector) {
  return kernelpact::combineLanes(vector, vector, [](auto lane, auto) { return -lane; });
}
