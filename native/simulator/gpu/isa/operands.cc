#include "simulator/gpu/isa/operands.h"

#include "simulator/gpu/isa/statement.h"

namespace kernelpact::simulator {

u64 constantBits(const Operand& operand, Type type) {
  const auto bits = static_cast<u64>(operand.integer);
  if (operand.kind == Operand::Kind::real) {
    // The inline constant 1/(2 pi) prints rounded, and the hardware's double is rounded down.
    const bool isTurn = operand.real > 0.15 && operand.real < 0.16;
    if (type.isWide()) return isTurn ? 0x3fc45f306dc9c882 : toBits(operand.real);
    return type.bits == 16 ? half(operand.real).bits : toBits(static_cast<float>(operand.real));
  }
  if (!type.isWide()) return static_cast<u32>(bits);
  if (operand.kind != Operand::Kind::literal || bits > lowBits(32)) return bits;
  if (type.isReal()) return bits << 32;
  return type.kind == Type::Kind::signedInteger ? signExtend(bits, 32) : bits;
}

ScalarSource::ScalarSource(const Statement& statement, size_t position, Type type) {
  const Operand& operand = statement.operand(position);
  if (operand.kind == Operand::Kind::vector) statement.rejectOperands();
  if (operand.kind == Operand::Kind::scalar) {
    *this = ofRegister(operand.index, type);
  } else {
    constant_ = constantBits(operand, type);
  }
}

ScalarSource ScalarSource::ofRegister(unsigned index, Type type) {
  ScalarSource source;
  source.index_ = index;
  source.registerMask_ = lowBits(type.isWide() ? 64 : 32);
  return source;
}

ScalarSource ScalarSource::ofConstant(u64 value) {
  ScalarSource source;
  source.constant_ = value;
  return source;
}

ScalarDestination::ScalarDestination(const Statement& statement, size_t position, Type type)
    : index_(statement.scalarRegister(position)), isWide_(type.isWide()) {}

Comparison parseComparison(std::string_view text) {
  // In the order of their sets of relations: less is 1, equal 2, greater 4 and unordered 8.
  constexpr const char* predicates[] = {"f", "lt",  "eq",  "le",  "gt",  "lg ne", "ge",  "o",
                                        "u", "nge", "nlg", "ngt", "nle", "neq",   "nlt", "t tru"};
  const size_t joint = text.find('_');
  for (u32 relations = 0; relations < std::size(predicates) && joint != text.npos; ++relations) {
    if (isOneOf(text.substr(0, joint), predicates[relations])) {
      return {relations, text.substr(joint + 1)};
    }
  }
  return {};
}

}  // namespace kernelpact::simulator
