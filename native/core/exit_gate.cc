#include "core/exit_gate.h"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <vector>

#include "core/failure.h"
#include "core/threads.h"

namespace kernelpact::exit_gate {
namespace {

using namespace std::chrono_literals;

using Clock = std::chrono::steady_clock;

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

bool waitUntil(Clock::time_point deadline, const std::function<bool()>& isDone) {
  while (!isDone()) {
    if (Clock::now() >= deadline) return false;
    std::this_thread::sleep_for(200us);
  }
  return true;
}

struct Settlers {
  std::mutex mutex;
  std::vector<std::function<void()>> steps;
};

Settlers& settlers() {
  // Never destroyed: it is used during the exit.
  static auto* const all = new Settlers;
  return *all;
}

bool settleDrivers(Clock::time_point deadline) {
  const std::lock_guard lock(settlers().mutex);
  if (settlers().steps.empty()) return true;
  static std::atomic<bool> isSettled{false};
  try {
    std::thread settling = startThread("kp-settle", [steps = settlers().steps] {
      for (const auto& settle : steps) settle();
      isSettled = true;
    });
    if (waitUntil(deadline, [] { return isSettled.load(); })) {
      // Its thread-local destructors are the driver's code too.
      settling.join();
      return true;
    }
    settling.detach();
    return false;
  } catch (const Failure&) {
    return false;
  }
}

// The handler that is registered last runs next, and only glibc tells it the status.
void skipExitHandlers() {
#ifdef __GLIBC__
  const auto endNow = [](int status, void* /*unused*/) {
    // Node restores the terminal in one of the handlers that are skipped.
    void* resetTerminal = dlsym(RTLD_DEFAULT, "uv_tty_reset_mode");
    if (resetTerminal != nullptr) reinterpret_cast<int (*)()>(resetTerminal)();
    static_cast<void>(std::fflush(stdout));
    _exit(status);
  };
  on_exit(endNow, nullptr);
#endif
}

void close() {
  if (closed.exchange(true)) return;
  const int ownPass = isInside ? 1 : 0;
  const Clock::time_point deadline = Clock::now() + kPatience;
  const bool isEmpty = waitUntil(deadline, [ownPass] { return threadsInside <= ownPass; });
  if (!isEmpty || !settleDrivers(deadline)) skipExitHandlers();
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

void settleAtExit(std::function<void()> settle) {
  const std::lock_guard lock(settlers().mutex);
  settlers().steps.push_back(std::move(settle));
}

Pass::Pass() { enter(); }
Pass::~Pass() { leave(); }

void waitBriefly(const std::function<bool()>& isDone) {
  waitUntil(Clock::now() + kPatience, isDone);
}

void sleepOutside(std::chrono::microseconds duration) {
  const bool wasInside = isInside;
  if (wasInside) leave();
  std::this_thread::sleep_for(duration);
  if (wasInside) enter();
}

}  // namespace kernelpact::exit_gate
