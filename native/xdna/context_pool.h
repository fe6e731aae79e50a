#pragma once

#include <map>
#include <mutex>

#include "xdna/hardware_context.h"

namespace kernelpact::xdna {

// The whole machine has only 6 or 16 contexts, so programs share one wherever they can, and the
// last to go gives it back.
class ContextPool {
 public:
  ContextPool(const Driver& driver, uint32_t coreRows) : driver_(driver), coreRows_(coreRows) {}

  std::shared_ptr<HardwareContext> contextFor(const Image& image);
  // It exists once a context does.
  const Buffer& heap() const { return *heap_; }

 private:
  const Driver& driver_;
  const uint32_t coreRows_;
  std::mutex mutex_;
  std::unique_ptr<Buffer> heap_;
  std::map<std::string, std::weak_ptr<HardwareContext>> contexts_;
};

}  // namespace kernelpact::xdna
