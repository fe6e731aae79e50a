#include "simulator/gpu/machine/value_uses.h"

#include <bitset>

namespace kernelpact::simulator {
namespace {

using Role = Effects::Role;

// The registers that hold some value.
class Holders {
 public:
  bool holds(Register id) const { return registers_[id]; }

  bool areReadBy(const Effects& effects) const {
    return std::ranges::any_of(effects.reads, [this](Effects::Use use) { return holds(use.id); });
  }

  // As data, and not as an address.
  bool areStoredBy(const Effects& effects) const {
    return effects.role == Role::store && std::ranges::any_of(effects.reads, [&](Effects::Use use) {
             return holds(use.id) && std::ranges::count(effects.addresses, use.id) == 0;
           });
  }

  void setResultsOf(const Effects& effects, bool hold) {
    for (const Effects::Use use : effects.writes) registers_[use.id] = hold;
  }

 private:
  std::bitset<registerCount> registers_;
};

// An instruction, or one half of a dual one.
struct Operation {
  std::string_view opcode;
  Effects effects;

  bool moves() const { return containsAny(opcode, {"_mov_b"}); }
  bool adds() const { return containsAny(opcode, {"_add", "_sub"}); }
};

std::vector<Operation> operationsOf(const Launch& launch, const Line& line) {
  const std::string_view text = line.instruction->text;
  const size_t joint = text.find(" :: ");
  if (joint == text.npos || !line.instruction->problem().empty()) {
    return {{opcodeOf(text), line.effects}};
  }
  std::vector<Operation> halves;
  for (const std::string_view half : {text.substr(0, joint), text.substr(joint + 4)}) {
    halves.push_back({opcodeOf(half), describeEffects(half, launch.lanes)});
  }
  return halves;
}

// The registers that an addition reads beside the loaded value.
std::vector<Register> addendsOf(const Effects& effects, const Holders& loaded) {
  std::vector<Register> addends;
  const size_t sources = effects.reads.size() - effects.readsDestination;
  for (const Effects::Use use : std::span(effects.reads).first(sources)) {
    if (!loaded.holds(use.id)) addends.push_back(use.id);
  }
  return addends;
}

}  // namespace

ValueUses usesOf(const Line& load, std::span<const Line> after) {
  ValueUses uses;
  Holders derived;
  bool hasBranched = false;
  derived.setResultsOf(load.effects, true);
  for (const Line& line : after) {
    const Effects& effects = line.effects;
    const bool isRead = derived.areReadBy(effects);
    const auto isDerived = [&](Register id) { return derived.holds(id); };
    uses.isAddress |= std::ranges::any_of(effects.addresses, isDerived);
    if (derived.areStoredBy(effects)) {
      const bool isLocal = effects.unit == Unit::sharedMemory || line.spills();
      (isLocal ? uses.isPutAside : uses.isData) = true;
    } else if (isRead && (effects.role == Role::comparison || effects.unit == Unit::scalar)) {
      uses.isTested = true;
    } else if (isRead && line.mentions({"_f16", "_f32", "_f64"})) {
      uses.isData = true;
    }
    // Past a branch, a write may be skipped, or be for other lanes than those with the value.
    hasBranched |= effects.branchDistance.has_value() || line.mentions({"exec"});
    if (isRead || !hasBranched) derived.setResultsOf(effects, isRead);
  }
  return uses;
}

std::optional<Effects::Context::Increment> incrementOf(const Launch& launch, const Line& load,
                                                       std::span<const Line> after) {
  Holders loaded;
  Holders sums;
  bool isByConstant = true;
  loaded.setResultsOf(load.effects, true);
  for (const Line& line : after) {
    if (sums.areStoredBy(line.effects)) {
      return {{static_cast<u32>(line.address - launch.code->base()), isByConstant}};
    }
    for (const Operation& operation : operationsOf(launch, line)) {
      const Effects& effects = operation.effects;
      const bool readsLoaded = loaded.areReadBy(effects);
      bool isSum = operation.moves() && sums.areReadBy(effects);
      if (readsLoaded && operation.adds() && effects.queue == Queue::none) {
        const std::vector<Register> addends = addendsOf(effects, loaded);
        isSum = std::ranges::none_of(addends, isVectorRegister);
        if (isSum && !sums.areReadBy(effects)) isByConstant &= addends.empty();
      }
      loaded.setResultsOf(effects, readsLoaded && operation.moves());
      sums.setResultsOf(effects, isSum);
    }
  }
  return std::nullopt;
}

}  // namespace kernelpact::simulator
