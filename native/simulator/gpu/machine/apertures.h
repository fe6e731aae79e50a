#pragma once

#include "simulator/gpu/integers.h"

namespace kernelpact::simulator {

// Flat addresses with these upper halves mean shared and private memory.
constexpr u64 sharedAperture = u64{1} << 48;
constexpr u64 privateAperture = u64{2} << 48;

}  // namespace kernelpact::simulator
