// Preloaded in front of the C library. It sees only the calls that the addon itself makes.

#include <dlfcn.h>
#include <execinfo.h>

#include <cerrno>
#include <string_view>

#include "line.h"

namespace {

// Sanitizers make these calls before this library's initialisers have run.
bool isReady = false;
thread_local bool isLooking = false;

bool isCalledByAddon() {
  void* frames[8];
  const int depth = backtrace(frames, std::size(frames));
  for (int index = 0; index < depth; ++index) {
    Dl_info where;
    if (dladdr(frames[index], &where) == 0) return false;
    const std::string_view file = where.dli_fname;
    const auto has = [&](std::string_view part) { return file.find(part) != file.npos; };
    if (!has("system_spy") && !has("libstdc++") && !has("san.so")) return has("kernelpact.node");
  }
  return false;
}

bool fails(Line* line) {
  if (!isReady || isLooking) return false;
  isLooking = true;
  const bool isPicked = isCalledByAddon() && line->failsThisCall();
  isLooking = false;
  if (isPicked) errno = static_cast<int>(line->status);
  return isPicked;
}

}  // namespace

#define SPY_ON(Result, name, refusal, parameters, arguments)                                   \
  static Line* const name##Line = &lineOf(#name);                                              \
  extern "C" Result name parameters {                                                          \
    static auto* const real = reinterpret_cast<Result(*) parameters>(dlsym(RTLD_NEXT, #name)); \
    return fails(name##Line) ? refusal : real arguments;                                       \
  }

// clang-format off
SPY_ON(void*, aligned_alloc, nullptr, (size_t a, size_t b), (a, b))
SPY_ON(void*, mmap, MAP_FAILED, (void* a, size_t b, int c, int d, int e, off_t f), (a, b, c, d, e, f))
SPY_ON(void*, mmap64, MAP_FAILED, (void* a, size_t b, int c, int d, int e, off_t f), (a, b, c, d, e, f))
SPY_ON(int, memfd_create, -1, (const char* a, unsigned b), (a, b))
SPY_ON(ssize_t, write, -1, (int a, const void* b, size_t c), (a, b, c))
SPY_ON(int, pthread_create, errno, (pthread_t* a, const pthread_attr_t* b, void* (*c)(void*), void* d), (a, b, c, d))
// clang-format on

static const bool kHasStarted = isReady = true;
