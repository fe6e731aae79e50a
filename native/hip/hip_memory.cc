#include "hip/hip_memory.h"

#include "core/failure.h"
#include "core/pages.h"

namespace kernelpact::hip {
namespace {

constexpr unsigned kHostFlags = kHostPortable | kHostMapped;

struct DeviceMemory : Memory {
  DeviceMemory(const Gpu& gpu, uint64_t size) : gpu(gpu) {
    const Driver& driver = gpu.enter();
    driver.check(driver.allocate(&address, size), "allocate device memory");
  }

  ~DeviceMemory() override {
    gpu.release([this](const Driver& driver) { return driver.free(address); });
  }

  const Gpu& gpu;
};

struct PinnedMemory : Memory {
  PinnedMemory(const Gpu& gpu, uint64_t size) : gpu(gpu) {
    const Driver& driver = gpu.enter();
    void* pointer = nullptr;
    driver.check(driver.allocatePinned(&pointer, size, kHostFlags), "allocate pinned memory");
    host = static_cast<std::byte*>(pointer);
  }

  ~PinnedMemory() override {
    gpu.release([this](const Driver& driver) { return driver.freePinned(host); });
  }

  const Gpu& gpu;
};

// Ordinary pages that the GPU is given access to, so that other devices can be as well.
struct SharedMemory : Memory {
  SharedMemory(const Gpu& gpu, std::shared_ptr<Memory> pages) : gpu(gpu) {
    const Driver& driver = gpu.enter();
    lender = std::move(pages);
    host = lender->host;
    bytes = lender->bytes;
    driver.check(driver.registerHost(host, bytes, kHostFlags), "register shared memory");
  }

  ~SharedMemory() override {
    gpu.release([this](const Driver& driver) { return driver.unregisterHost(host); });
  }

  const Gpu& gpu;
};

void findAddress(const Gpu& gpu, Memory& memory) {
  const Driver& driver = gpu.enter();
  driver.check(driver.addressOfHost(&memory.address, memory.host, 0), "map host memory");
}

std::unique_ptr<Memory> allocateShared(const Gpu& gpu, uint64_t bytes) {
  try {
    return borrow(gpu, std::make_shared<PagedMemory>(bytes));
  } catch (const Failure&) {
    // The driver's own host memory serves this device as well, though a borrower may need a copy.
    return allocate(gpu, bytes, Placement::kPinned);
  }
}

}  // namespace

std::unique_ptr<Memory> allocate(const Gpu& gpu, uint64_t bytes, Placement placement) {
  if (placement == Placement::kShared) return allocateShared(gpu, bytes);
  std::unique_ptr<Memory> memory;
  if (placement == Placement::kDevice) memory = std::make_unique<DeviceMemory>(gpu, bytes);
  if (placement == Placement::kPinned) memory = std::make_unique<PinnedMemory>(gpu, bytes);
  memory->bytes = bytes;
  if (memory->host != nullptr) findAddress(gpu, *memory);
  return memory;
}

std::unique_ptr<Memory> borrow(const Gpu& gpu, std::shared_ptr<Memory> lender) {
  auto memory = std::make_unique<SharedMemory>(gpu, std::move(lender));
  findAddress(gpu, *memory);
  return memory;
}

}  // namespace kernelpact::hip
