#include "core/shared_library.h"

#include <dlfcn.h>

#include "core/failure.h"

namespace kernelpact {

// RTLD_DEEPBIND would crash HIP inside Node.
SharedLibrary::SharedLibrary(const std::string& path)
    : path_(path), handle_(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw Failure("no-runtime", dlerror());
}

void* SharedLibrary::find(const char* name) const { return dlsym(handle_, name); }

void* SharedLibrary::require(const char* name) const {
  void* symbol = find(name);
  if (symbol == nullptr) throw Failure("no-runtime", path_ + " has no function " + name);
  return symbol;
}

}  // namespace kernelpact
