#pragma once

#include <cstddef>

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

}  // namespace kernelpact
