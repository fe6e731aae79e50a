#pragma once

#include "hip/driver.h"

namespace kernelpact::hip {

// One opened GPU. The current device is per thread, and HIP aborts on some calls when it is the
// wrong one, so the driver is only reached through these.
class Gpu {
 public:
  Gpu(const Driver& driver, int ordinal);
  ~Gpu();
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;

  int ordinal() const { return ordinal_; }
  ContextHandle context() const { return context_; }
  bool freesPinnedSafely() const { return freesPinnedSafely_; }

  const Driver& enter() const;

  // For frequent calls on a stream or an event: skips entering if this thread entered last.
  // Another library may have switched since. HIP then goes by the stream, but CUDA may refuse.
  template <typename Call>
  Status reenter(Call call) const {
    const Status status = call(current == id_ ? driver_ : enter());
    if (status != kInvalidContext && status != kInvalidHandle) [[likely]] {
      return status;
    }
    driver_.forgetError();
    return call(enter());
  }

  // For reading a status.
  const Driver& driver() const { return driver_; }

  // For destructors, which have nobody to tell of an error.
  template <typename Release>
  void release(Release call) const noexcept {
    current = 0;
    const Status entered = driver_.makeCurrent(ordinal_, context_);
    if (call(driver_) != kSuccess || entered != kSuccess) driver_.forgetError();
  }

 private:
  static inline thread_local uint64_t current = 0;

  const Driver& driver_;
  const int ordinal_;
  const uint64_t id_;
  const bool freesPinnedSafely_;
  ContextHandle context_;
};

}  // namespace kernelpact::hip
