// Widens the gaps of an exit. HIP hears late of each command that ends, as on a crowded machine,
// and the process lingers after HIP's destructors, as it does when other libraries have their own.

#include <dlfcn.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>

namespace {

using Handler = bool (*)(int64_t, void*);

struct Call {
  Handler handler;
  void* data;
};

bool callLate(int64_t value, void* data) {
  usleep(5'000);
  const auto* call = static_cast<Call*>(data);
  if (call->handler(value, call->data)) return true;
  delete call;
  return false;
}

[[gnu::destructor]] void linger() {
  usleep(200'000);
  std::printf("the exit handlers of %d ran\n", getpid());
}

}  // namespace

extern "C" int hsa_amd_signal_async_handler(uint64_t signal, int condition, int64_t value,
                                            Handler handler, void* data) {
  static auto* const real = reinterpret_cast<decltype(&hsa_amd_signal_async_handler)>(
      dlsym(RTLD_NEXT, "hsa_amd_signal_async_handler"));
  return real(signal, condition, value, callLate, new Call{handler, data});
}
