#pragma once

#include <chrono>

namespace kernelpact {

// Polls for a short time, where sleeping would cost more than the wait. False if time ran out.
template <typename Condition>
bool spinUntil(std::chrono::nanoseconds limit, Condition isMet) {
  if (isMet()) return true;
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (std::chrono::steady_clock::now() < deadline) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
    if (isMet()) return true;
  }
  return false;
}

}  // namespace kernelpact
