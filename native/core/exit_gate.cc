#include "core/exit_gate.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <thread>

namespace kernelpact::exit_gate {
namespace {

using namespace std::chrono_literals;

constexpr auto kPatience = 2s;

std::atomic<bool> closed{false};
std::atomic<int> threadsInside{0};
thread_local bool isInside = false;

void leave() {
  isInside = false;
  --threadsInside;
}

void enter() {
  isInside = true;
  ++threadsInside;
  if (!closed) return;
  leave();
  for (;;) pause();
}

void close() {
  if (closed.exchange(true)) return;
  const int ownPass = isInside ? 1 : 0;
  waitBriefly([ownPass] { return threadsInside <= ownPass; });
}

// A driver that is still loading registers exit handlers that would run ahead of ours. But the
// exiting thread's thread-local destructors run before all of them.
struct CloseWithThread {
  ~CloseWithThread() { close(); }
};

bool closeWithMainThread() noexcept {
  if (syscall(SYS_gettid) != getpid()) return false;
  static thread_local const CloseWithThread closer;
  return true;
}

// Runs on the thread that loads the addon.
[[maybe_unused]] const bool kClosesWithMainThread = closeWithMainThread();

}  // namespace

void closeAtExit() { std::atexit(close); }

Pass::Pass() { enter(); }
Pass::~Pass() { leave(); }

void waitBriefly(const std::function<bool()>& isDone) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  while (!isDone() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(200us);
  }
}

void sleepOutside(std::chrono::microseconds duration) {
  const bool wasInside = isInside;
  if (wasInside) leave();
  std::this_thread::sleep_for(duration);
  if (wasInside) enter();
}

}  // namespace kernelpact::exit_gate
