#pragma once

#include <string>
#include <string_view>

#include "simulator/gpu/integers.h"

namespace kernelpact::simulator {

// Writes the one-line objects of the report files.
class JsonObject {
 public:
  JsonObject& text(const char* key, std::string_view value);
  JsonObject& number(const char* key, i64 value);
  JsonObject& raw(const char* key, const std::string& json);
  std::string finish() const { return "{" + members_ + "}"; }

 private:
  std::string members_;
};

// printf into a string.
[[gnu::format(printf, 1, 2)]] std::string format(const char* pattern, ...);

}  // namespace kernelpact::simulator
