#pragma once

#include <chrono>
#include <thread>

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

// For longer spins, during which the thread that can end the wait may need this very core.
template <typename Condition>
void yieldUntil(std::chrono::nanoseconds limit, Condition isMet) {
  using Clock = std::chrono::steady_clock;
  // On a crowded machine a yield loses a whole time slice, while a sleeper is woken at once.
  constexpr auto kLostSlice = std::chrono::milliseconds(1);
  constexpr auto kCrowdedFor = std::chrono::milliseconds(200);
  static thread_local Clock::time_point crowdedUntil;

  const auto began = Clock::now();
  if (began < crowdedUntil) return;
  while (!isMet() && Clock::now() - began < limit) std::this_thread::yield();
  if (Clock::now() - began > limit + kLostSlice) crowdedUntil = Clock::now() + kCrowdedFor;
}

}  // namespace kernelpact
