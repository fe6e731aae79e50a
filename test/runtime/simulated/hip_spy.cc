// Stands in front of the real HIP, counts the calls that the addon makes, and fails those that a
// test picks. Its state is a file of lines that hip-spy.js reads and writes.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

#include "hip/abi.h"

namespace {

struct Line {
  char name[40];
  std::atomic<int64_t> calls;
  // Counts down; the call that takes it to zero fails.
  std::atomic<int64_t> failIn;
  std::atomic<int64_t> status;
};

constexpr size_t kFileBytes = 8192;

Line& newLine(const char* name) {
  static auto* const lines = static_cast<Line*>(mmap(
      nullptr, kFileBytes, PROT_READ | PROT_WRITE, MAP_SHARED, open(getenv("HIP_SPY"), O_RDWR), 0));
  static size_t used = 0;
  std::strcpy(lines[used].name, name);
  return lines[used++];
}

// Every parameter is an integer or a pointer, so one signature with the most of them serves all.
using Word = uint64_t;
using Function = Word(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

// HIP calls some of its own exports, which is not what is being counted.
thread_local bool isInsideHip = false;

template <typename... Words>
Word forward(Line& line, Function* real, Words... words) {
  if (isInsideHip) return real(words...);
  ++line.calls;
  if (line.failIn > 0 && --line.failIn == 0) return line.status;
  isInsideHip = true;
  const Word result = real(words...);
  isInsideHip = false;
  return result;
}

}  // namespace

#define SPY_ON(name, ...)                                                                      \
  static Line& name##Line = newLine(#name);                                                    \
  extern "C" Word name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, \
                       Word j, Word k) {                                                       \
    static auto* const real = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, #name));            \
    return forward(name##Line, real, a, b, c, d, e, f, g, h, i, j, k);                         \
  }
#define SPY_ON_SHARED(name, amdName, ...) SPY_ON(amdName)

KERNELPACT_SHARED_FUNCTIONS(SPY_ON_SHARED)
KERNELPACT_AMD_FUNCTIONS(SPY_ON)
