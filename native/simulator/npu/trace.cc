#include "simulator/npu/trace.h"

#include <fcntl.h>
#include <unistd.h>

#include <tuple>

#include "simulator/npu/settings.h"

namespace kernelpact::simulator::npu {

TraceLine::TraceLine(const char* call) {
  if (!settings().tracePath.empty()) text_ = std::string(R"({"call":")") + call + '"';
}

TraceLine::~TraceLine() {
  if (text_.empty()) return;
  static const int file =
      open(settings().tracePath.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
  text_ += "}\n";
  std::ignore = write(file, text_.data(), text_.size());
}

void TraceLine::add(const char* name, uint64_t number) {
  if (!text_.empty()) text_ += std::string(",\"") + name + "\":" + std::to_string(number);
}

void TraceLine::add(const char* name, std::span<const std::byte> bytes) {
  if (text_.empty()) return;
  constexpr const char* kDigits = "0123456789abcdef";
  text_ += std::string(",\"") + name + "\":\"";
  for (const std::byte byte : bytes) {
    text_ += kDigits[std::to_integer<int>(byte) >> 4];
    text_ += kDigits[std::to_integer<int>(byte) & 15];
  }
  text_ += '"';
}

}  // namespace kernelpact::simulator::npu
