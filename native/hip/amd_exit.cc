#include "hip/amd_exit.h"

#include <cxxabi.h>

#include <atomic>
#include <cstdlib>

#include "core/exit_gate.h"
#include "core/failure.h"
#include "core/threads.h"

namespace kernelpact::hip {
namespace {

// HIP 6.3's last static destructor deletes its record of the exiting thread. For any thread that
// has called HIP but did not load it, a thread-local destructor has just deleted that record, and
// the process crashes. So the exit handlers that remain run on a thread that HIP has never seen.
void finishExitOnFreshThread() {
  try {
    startThread("kp-exit", [] { abi::__cxa_finalize(nullptr); }).join();
  } catch (const Failure&) {
    // Throwing from here would abort for certain; going on only may crash.
    return;
  }
}

}  // namespace

std::shared_ptr<AmdExit> AmdExit::install(const SharedLibrary& library) {
  auto installed = std::make_shared<AmdExit>(library);
  std::atexit(finishExitOnFreshThread);
  exit_gate::settleAtExit([installed] { installed->settle(); });
  return installed;
}

AmdExit::AmdExit(const SharedLibrary& library) {
  library.bind(hipSetDevice, "hipSetDevice");
  library.bind(hipDeviceSynchronize, "hipDeviceSynchronize");
  // These come from HIP's dependency, and a HIP that links it statically may not export them.
  library.bindIfPresent(hsa_signal_create, "hsa_signal_create");
  library.bindIfPresent(hsa_amd_signal_async_handler, "hsa_amd_signal_async_handler");
}

void AmdExit::noteOpened(int ordinal) {
  const std::lock_guard lock(mutex_);
  opened_.insert(ordinal);
}

void AmdExit::settle() {
  const std::lock_guard lock(mutex_);
  if (opened_.empty()) return;
  for (const int ordinal : opened_) {
    if (hipSetDevice(ordinal) == kSuccess) hipDeviceSynchronize();
  }
  // HIP's handlers are all due by now. The pass that runs ours runs them too, in any order, and
  // has ended when the next one comes.
  waitForHandlerPass();
  waitForHandlerPass();
}

void AmdExit::waitForHandlerPass() const {
  if (hsa_signal_create == nullptr || hsa_amd_signal_async_handler == nullptr) return;
  // The signal is left to the runtime's own shutdown.
  amd::Signal due{};
  if (hsa_signal_create(0, 0, nullptr, &due) != kSuccess) return;

  // Static, since the handler may still be notifying when the waiter has left.
  static std::atomic<unsigned> passes{0};
  const unsigned before = passes;
  const amd::SignalHandler count = [](int64_t /*value*/, void* /*data*/) {
    ++passes;
    passes.notify_all();
    return false;
  };
  if (hsa_amd_signal_async_handler(due, amd::kSignalEquals, 0, count, nullptr) == kSuccess) {
    passes.wait(before);
  }
}

}  // namespace kernelpact::hip
