#pragma once

#include <cstddef>

#include "core/operation.h"

namespace kernelpact {

// Whole pages of ordinary memory, which a driver can pin or register.
class Pages {
 public:
  explicit Pages(size_t bytes);
  ~Pages();
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;

  std::byte* data() const { return data_; }

 private:
  std::byte* data_;
  size_t bytes_;
};

struct PagedMemory : Memory {
  explicit PagedMemory(uint64_t size) : pages(size) {
    host = pages.data();
    address = reinterpret_cast<uintptr_t>(host);
    bytes = size;
  }

  Pages pages;
};

}  // namespace kernelpact
