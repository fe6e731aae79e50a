// Follows the value of a load through the instructions after it, without running them.
#pragma once

#include "simulator/gpu/machine/lines.h"

namespace kernelpact::simulator {

// What becomes of the value, and of all that is computed from it.
struct ValueUses {
  bool isTested = false;
  bool isData = false;  // It is stored to global memory, or computed with as a float.
  bool isAddress = false;
  bool isPutAside = false;  // In shared or private memory, where it cannot be followed.
};

ValueUses usesOf(const Line& load, std::span<const Line> after);

std::optional<Effects::Context::Increment> incrementOf(const Launch& launch, const Line& load,
                                                       std::span<const Line> after);

}  // namespace kernelpact::simulator
