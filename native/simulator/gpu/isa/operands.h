#pragma once

#include <string_view>

#include "simulator/gpu/isa/signature.h"
#include "simulator/gpu/machine/wave.h"

namespace kernelpact::simulator {

class Statement;
struct Operand;

constexpr Type word = typeOf<u32>();
constexpr Type doubleWord = typeOf<u64>();

// The bits that a constant stands for in an operand of that type.
u64 constantBits(const Operand& operand, Type type);

// A scalar register, a pair of them or a constant.
class ScalarSource {
 public:
  ScalarSource() = default;
  ScalarSource(const Statement& statement, size_t position, Type type);
  static ScalarSource ofRegister(unsigned index, Type type);
  static ScalarSource ofConstant(u64 value);

  u64 read(const Wave& wave) const { return (wave.pair(index_) & registerMask_) | constant_; }

 private:
  unsigned index_ = 0;
  u64 registerMask_ = 0;
  u64 constant_ = 0;
};

class ScalarDestination {
 public:
  ScalarDestination() = default;
  ScalarDestination(const Statement& statement, size_t position, Type type);

  void write(Wave& wave, u64 value) const {
    wave.s[index_] = static_cast<u32>(value);
    if (isWide_) wave.s[index_ + 1] = value >> 32;
  }

 private:
  unsigned index_ = sreg::discard;
  bool isWide_ = false;
};

// Splits "lt_f32" into the relations that satisfy it and the name of the type.
struct Comparison {
  u32 relations;
  std::string_view type;
};

// `relations` is 0 for "f", and `type` is empty if the text names no predicate.
Comparison parseComparison(std::string_view text);

}  // namespace kernelpact::simulator
