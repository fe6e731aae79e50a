#pragma once

#include <string>

namespace kernelpact {

// A vendor library. It is never unloaded: GPU runtimes keep threads and exit handlers.
class SharedLibrary {
 public:
  // Throws a `no-runtime` Failure with the loader's own message.
  explicit SharedLibrary(const std::string& path);

  // Throws a `no-runtime` Failure if the library lacks the symbol.
  template <typename Function>
  void bind(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(require(name));
  }

  template <typename Function>
  void bindIfPresent(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(find(name));
  }

  // Null if the library and its dependencies lack the symbol.
  void* find(const char* name) const;

 private:
  void* require(const char* name) const;

  std::string path_;
  void* handle_;
};

}  // namespace kernelpact
