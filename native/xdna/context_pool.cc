#include "xdna/context_pool.h"

namespace kernelpact::xdna {

std::shared_ptr<HardwareContext> ContextPool::contextFor(const Image& image) {
  const std::lock_guard lock(mutex_);
  if (!heap_) heap_ = Buffer::create(driver_, abi::kHeap, abi::kHeapBytes);
  std::erase_if(contexts_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<HardwareContext> context = contexts_[image.contextKey].lock();
  if (!context) {
    context = std::make_shared<HardwareContext>(driver_, *heap_, image, coreRows_);
    contexts_[image.contextKey] = context;
  }
  return context;
}

}  // namespace kernelpact::xdna
