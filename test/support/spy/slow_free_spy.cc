// Stops a thread just after it has given an address back, as a crowded machine's scheduler can.

#include <dlfcn.h>
#include <unistd.h>

extern "C" int hsa_amd_memory_pool_free(void* address) {
  static auto* const real = reinterpret_cast<decltype(&hsa_amd_memory_pool_free)>(
      dlsym(RTLD_NEXT, "hsa_amd_memory_pool_free"));
  const int status = real(address);
  usleep(300'000);
  return status;
}
