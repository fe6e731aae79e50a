#include "simulator/gpu/json.h"

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <new>

namespace kernelpact::simulator {

JsonObject& JsonObject::text(const char* key, std::string_view value) {
  std::string quoted = "\"";
  for (const char letter : value) {
    if (letter == '"' || letter == '\\' || static_cast<u8>(letter) < ' ') {
      quoted += format("\\u%04x", letter);
    } else {
      quoted += letter;
    }
  }
  return raw(key, quoted + '"');
}

JsonObject& JsonObject::number(const char* key, i64 value) {
  return raw(key, format("%ld", value));
}

JsonObject& JsonObject::raw(const char* key, const std::string& json) {
  members_ += format("%s\"%s\":%s", members_.empty() ? "" : ",", key, json.c_str());
  return *this;
}

std::string format(const char* pattern, ...) {
  va_list values;
  va_start(values, pattern);
  char* printed = nullptr;
  const int length = vasprintf(&printed, pattern, values);
  va_end(values);
  if (length < 0) throw std::bad_alloc();
  std::string result(printed, length);
  std::free(printed);
  return result;
}

}  // namespace kernelpact::simulator
