#pragma once

#include <stdexcept>
#include <string>

namespace kernelpact {

// The one exception that crosses layers. `code` is an ErrorCode of lib/errors.ts.
class Failure : public std::runtime_error {
 public:
  Failure(const char* code, const std::string& message)
      : std::runtime_error(message), code_(code) {}

  const char* code() const { return code_; }

 private:
  const char* code_;
};

}  // namespace kernelpact
