#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace kernelpact::simulator::npu {

// One line of JSON in the trace, written when it is destroyed. Without a trace it does nothing.
class TraceLine {
 public:
  explicit TraceLine(const char* call);
  ~TraceLine();
  TraceLine(const TraceLine&) = delete;
  TraceLine& operator=(const TraceLine&) = delete;

  void add(const char* name, uint64_t number);
  // In hexadecimal.
  void add(const char* name, std::span<const std::byte> bytes);

 private:
  std::string text_;
};

}  // namespace kernelpact::simulator::npu
