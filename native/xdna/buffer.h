#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "xdna/driver.h"

namespace kernelpact::xdna {

// The NPU does not see the CPU's caches. This writes back what the CPU has changed, and makes it
// read afresh what the NPU has.
void flush(std::span<const std::byte> bytes);

[[noreturn]] void failForLackOfHeap(const std::string& what);

// A buffer object of the driver, which must outlive it.
class Buffer {
 public:
  // Data, a command, or the heap.
  static std::unique_ptr<Buffer> create(const Driver& driver, abi::BufferType type, uint64_t bytes);
  // For what the firmware reads: streams and PDIs. The heap must outlive it.
  static std::unique_ptr<Buffer> createIn(const Buffer& heap, uint64_t bytes);
  // Pins whole pages of ordinary memory, which must outlive it.
  static std::unique_ptr<Buffer> pin(const Driver& driver, std::byte* pages, uint64_t bytes);

  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  uint32_t handle() const { return handle_; }
  uint64_t address() const { return address_; }
  std::span<std::byte> bytes() const { return {host_, size_}; }

  // Copies to its start, and flushes.
  void publish(std::span<const std::byte> content) const;

 private:
  Buffer(const Driver& driver, uint64_t size) : driver_(driver), size_(size) {}
  // Returns where it can be mapped.
  uint64_t describe();

  const Driver& driver_;
  uint64_t size_;
  uint32_t handle_ = 0;
  uint64_t address_ = abi::kNoAddress;
  std::byte* host_ = nullptr;
  // What is ours to unmap.
  std::span<std::byte> mapping_;
};

}  // namespace kernelpact::xdna
