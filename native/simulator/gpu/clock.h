#pragma once

#include <ctime>

#include "simulator/gpu/integers.h"

namespace kernelpact::simulator {

// Every clock of the simulated machine is the host's.
constexpr u64 ticksPerSecond = 1'000'000'000;

inline u64 now() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * ticksPerSecond + time.tv_nsec;
}

}  // namespace kernelpact::simulator
