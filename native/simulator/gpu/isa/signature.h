// An operation is a lambda over one lane's values. The types of its parameters and its result say
// how wide its operands are and how constants and modifiers apply to them.
#pragma once

#include <type_traits>
#include <utility>

#include "simulator/gpu/isa/floats.h"

namespace kernelpact::simulator {

// A parameter that is the lane's bit of a mask operand or, in a scalar operation, SCC.
enum class Bit : u32 { clear, set };

// A parameter that is the lane's number and has no operand.
enum class Lane : u32 {};

// A result with a carry, which goes to a mask operand or to SCC. So does a plain bool.
template <typename T>
struct Flagged {
  T value;
  bool flag;
};

// The result of a comparison. A predicate is the set of relations that satisfy it.
enum class Relation : u32 { less = 1, equal = 2, greater = 4, unordered = 8 };

struct Type {
  enum class Kind : u8 { none, unsignedInteger, signedInteger, real, bit, lane };

  Kind kind = Kind::none;
  u8 bits = 0;

  bool isWide() const { return bits == 64; }
  bool isReal() const { return kind == Kind::real; }
  bool isF32() const { return isReal() && bits == 32; }
};

template <typename T>
constexpr Type typeOf() {
  using Kind = Type::Kind;
  constexpr u8 bits = 8 * sizeof(T);
  if (std::is_same_v<T, bool> || std::is_same_v<T, Relation>) return {};
  if (std::is_same_v<T, Bit>) return {Kind::bit, bits};
  if (std::is_same_v<T, Lane>) return {Kind::lane, bits};
  if (std::is_same_v<T, Half> || std::is_floating_point_v<T>) return {Kind::real, bits};
  return {std::is_signed_v<T> ? Kind::signedInteger : Kind::unsignedInteger, bits};
}

constexpr unsigned maxSources = 4;

struct Signature {
  Type result;
  bool setsFlag;
  unsigned sourceCount;
  Type sources[maxSources];
};

template <typename T>
using BitsOf =
    std::conditional_t<sizeof(T) == 8, u64, std::conditional_t<sizeof(T) == 4, u32, u16>>;

template <typename T>
T fromBits(u64 bits) {
  if constexpr (std::is_same_v<T, Half>) {
    return {static_cast<u16>(bits)};
  } else {
    return std::bit_cast<T>(static_cast<BitsOf<T>>(bits));
  }
}

template <typename T>
BitsOf<T> toBits(T value) {
  if constexpr (std::is_same_v<T, Half>) {
    return value.bits;
  } else {
    return std::bit_cast<BitsOf<T>>(value);
  }
}

// The sources of an operation that runs once, not across lanes.
struct Inputs {
  u64 values[3];

  template <typename T>
  T get(unsigned index) const {
    return fromBits<T>(values[index]);
  }
};

// Splits a result into the value for the destination and the flag.
template <typename T>
struct ResultTraits {
  static constexpr Type type = typeOf<T>();
  static constexpr bool hasValue = type.kind != Type::Kind::none;
  static constexpr bool hasFlag = !hasValue;
  static auto value(T result) { return toBits(result); }
  static u32 flag(T result) { return static_cast<u32>(result); }
};

template <typename T>
struct ResultTraits<Flagged<T>> {
  static constexpr Type type = typeOf<T>();
  static constexpr bool hasValue = true;
  static constexpr bool hasFlag = true;
  static auto value(Flagged<T> result) { return toBits(result.value); }
  static u32 flag(Flagged<T> result) { return result.flag; }
};

template <typename Function, typename Call = decltype(&Function::operator())>
struct OperationTraits;

template <typename Function, typename Closure, typename Result, typename... Sources>
struct OperationTraits<Function, Result (Closure::*)(Sources...) const> : ResultTraits<Result> {
  static constexpr Signature signature = {ResultTraits<Result>::type,
                                          ResultTraits<Result>::hasFlag,
                                          sizeof...(Sources),
                                          {typeOf<Sources>()...}};

  // `values.get<T>(i)` gives the value of source i.
  template <typename Values>
  [[gnu::always_inline]] static Result call(const Values& values) {
    return callWith(values, std::index_sequence_for<Sources...>{});
  }

 private:
  template <typename Values, size_t... indices>
  [[gnu::always_inline]] static Result callWith(const Values& values,
                                                std::index_sequence<indices...>) {
    return Function{}(values.template get<Sources>(indices)...);
  }
};

}  // namespace kernelpact::simulator
