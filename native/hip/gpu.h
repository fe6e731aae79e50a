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

  const Driver& enter() const;

  // Skips the driver call if this thread entered last. Only for calls on a stream or an event,
  // which follow their own device if another library has switched in the meantime.
  const Driver& reenter() const { return current == id_ ? driver_ : enter(); }

  // For destructors, which have nobody to tell of an error.
  template <typename Release>
  void release(Release call) const noexcept {
    current = 0;
    driver_.makeCurrent(ordinal_, context_);
    if (call(driver_) != kSuccess) driver_.forgetError();
  }

 private:
  static inline thread_local uint64_t current = 0;

  const Driver& driver_;
  const int ordinal_;
  const uint64_t id_;
  ContextHandle context_;
};

}  // namespace kernelpact::hip
