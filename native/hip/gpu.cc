#include "hip/gpu.h"

#include <atomic>

namespace kernelpact::hip {
namespace {

std::atomic<uint64_t> openings{0};

}  // namespace

Gpu::Gpu(const Driver& driver, int ordinal)
    : driver_(driver),
      ordinal_(ordinal),
      id_(++openings),
      freesPinnedSafely_(driver.freesPinnedSafely()),
      context_(driver.retainContext(ordinal)) {}

Gpu::~Gpu() { driver_.releaseContext(ordinal_); }

const Driver& Gpu::enter() const {
  driver_.check(driver_.makeCurrent(ordinal_, context_), "select the device");
  current = id_;
  return driver_;
}

}  // namespace kernelpact::hip
