#pragma once

#include <stdexcept>
#include <string>

namespace kernelpact {

// The one exception that crosses layers. `code` is an ErrorCode of lib/errors.ts.
class Failure : public std::runtime_error {
 public:
  Failure(const char* code, const std::string& message, const char* remedy = nullptr)
      : std::runtime_error(message), code_(code), remedy_(remedy) {}

  static Failure from(const std::exception& exception) {
    if (const auto* failure = dynamic_cast<const Failure*>(&exception)) return *failure;
    const bool isExhaustion = dynamic_cast<const std::bad_alloc*>(&exception) != nullptr;
    if (isExhaustion) return {"out-of-memory", "The system has no memory left"};
    return {"driver", exception.what()};
  }

  const char* code() const { return code_; }
  // What the user can do about it: a literal, or null.
  const char* remedy() const { return remedy_; }

 private:
  const char* code_;
  const char* remedy_;
};

}  // namespace kernelpact
