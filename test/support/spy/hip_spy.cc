// Stands in front of the real HIP.

#include <dlfcn.h>

#include <string_view>

#include "hip/abi.h"
#include "line.h"

namespace {

// Every parameter is an integer or a pointer, so one signature with the most of them serves all.
using Word = uint64_t;
using Function = Word(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

// HIP calls some of its own exports, which is not what is being counted.
thread_local bool isInsideHip = false;

// Counts the calls on a stream that found another device current.
Line& strayCalls = lineOf("strayCalls");
// While its status is not zero, every call on a stream leaves the other of two devices current,
// as a second library on the same thread might.
Line& meddler = lineOf("meddler");

template <typename Signature>
Signature* inHip(const char* name) {
  return reinterpret_cast<Signature*>(dlsym(RTLD_NEXT, name));
}

// Null unless the function puts work on a stream.
const Word* streamAmong(std::string_view name, const Word* words) {
  if (name == "hipModuleLaunchKernel") return &words[8];
  if (name == "hipMemcpyAsync") return &words[4];
  if (name.starts_with("hipMemsetD")) return &words[3];
  if (name == "hipEventRecord" || name == "hipGraphLaunch") return &words[1];
  return name == "hipStreamWaitEvent" ? &words[0] : nullptr;
}

void watchCurrentDevice(Word stream) {
  static auto* const getDevice = inHip<int(int*)>("hipGetDevice");
  static auto* const setDevice = inHip<int(int)>("hipSetDevice");
  static auto* const deviceOf = inHip<int(Word, int*)>("hipStreamGetDevice");
  int current = -1;
  int owner = -2;
  getDevice(&current);
  deviceOf(stream, &owner);
  if (current != owner) ++strayCalls.calls;
  if (meddler.status != 0) setDevice(1 - owner);
}

template <typename... Words>
Word forward(Line& line, Function* real, Words... words) {
  if (isInsideHip) return real(words...);
  if (line.failsThisCall()) return line.status;
  isInsideHip = true;
  const Word result = real(words...);
  const Word all[] = {words...};
  if (const Word* stream = streamAmong(line.name, all)) watchCurrentDevice(*stream);
  isInsideHip = false;
  return result;
}

}  // namespace

#define SPY_ON(name, ...)                                                                      \
  static Line& name##Line = lineOf(#name);                                                     \
  extern "C" Word name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, \
                       Word j, Word k) {                                                       \
    static auto* const real = inHip<Function>(#name);                                          \
    return forward(name##Line, real, a, b, c, d, e, f, g, h, i, j, k);                         \
  }
#define SPY_ON_SHARED(name, amdName, ...) SPY_ON(amdName)

KERNELPACT_SHARED_FUNCTIONS(SPY_ON_SHARED)
KERNELPACT_AMD_FUNCTIONS(SPY_ON)
