#pragma once

#include "core/backend.h"
#include "xdna/buffer.h"

namespace kernelpact::xdna {

// Memory that programs can be given. If `host` is not the buffer's own, the buffer is a mirror of
// it, which is brought up to date around each launch.
struct NpuMemory : Memory {
  bool isMirrored() const { return host != buffer->bytes().data(); }

  std::unique_ptr<Buffer> buffer;
};

// Shared memory is ordinary pages, which the NPU borrows like any other device's.
std::unique_ptr<Memory> allocate(const Driver& driver, uint64_t bytes, Placement placement);

std::unique_ptr<Memory> borrow(const Driver& driver, std::shared_ptr<Memory> lender, bool asCopy);

}  // namespace kernelpact::xdna
