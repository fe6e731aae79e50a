#include "hip/driver.h"

#include <algorithm>

#include "core/failure.h"

namespace kernelpact::hip {
namespace {

// After these the context is dead: an uncorrectable memory error, an illegal address, a watchdog,
// a destroyed context, an assertion, and CUDA's kernel faults from 714 to 718. HIP's 719 also
// stands for a block that is too large, which the launch checks refuse first.
constexpr Status kFatal[] = {214, 700, 702, 709, 710, 714, 715, 716, 717, 718, 719};

const char* codeOf(Status status) {
  if (status == kOutOfMemory) return "out-of-memory";
  if (status == kNoDevice) return "no-device";
  return std::ranges::count(kFatal, status) > 0 ? "device-lost" : "driver";
}

}  // namespace

void Driver::fail(Status status, const char* doing) const {
  forgetError();
  throw Failure(codeOf(status), std::string("Could not ") + doing + ": " + errorName(status) +
                                    " (" + std::to_string(status) + ")");
}

bool Driver::isDone(Status status) const {
  if (status == kNotReady) return false;
  check(status, "finish the queued work");
  return true;
}

uint32_t Driver::attribute(int number, int ordinal) const {
  int value = 0;
  check(deviceAttribute(&value, number, ordinal), "read a device attribute");
  return static_cast<uint32_t>(value);
}

}  // namespace kernelpact::hip
