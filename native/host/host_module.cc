#include "host/host_module.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "core/failure.h"
#include "host/kernel_abi.h"

namespace kernelpact::host {
namespace {

Failure systemFailure() {
  return {errno == ENOMEM ? "out-of-memory" : "driver",
          "Could not load the host image: " + std::generic_category().message(errno)};
}

// A file with no name on disk, so that loading needs no writable or executable folder.
class MemoryFile {
 public:
  MemoryFile() : descriptor_(memfd_create("kernelpact-module", MFD_CLOEXEC)) {
    if (descriptor_ < 0) throw systemFailure();
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  // The loader knows an object by its path. While one stays loaded its descriptor must stay
  // taken, or a later module with the same number would get the old code.
  ~MemoryFile() {
    if (void* stillLoaded = dlopen(path().c_str(), RTLD_LAZY | RTLD_NOLOAD)) {
      dlclose(stillLoaded);
    } else {
      close(descriptor_);
    }
  }

  void fill(const std::vector<std::byte>& bytes) const {
    for (size_t done = 0; done < bytes.size();) {
      const ssize_t written = write(descriptor_, bytes.data() + done, bytes.size() - done);
      if (written < 0 && errno != EINTR) throw systemFailure();
      if (written > 0) done += written;
    }
  }

  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_;
};

class HostModule : public Module {
 public:
  explicit HostModule(const std::vector<std::byte>& image) {
    file_.fill(image);
    library_ = dlopen(file_.path().c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library_ == nullptr) {
      throw Failure("invalid-artifact", std::string("The host image does not load: ") + dlerror());
    }
  }

  ~HostModule() override { dlclose(library_); }

  void resolve(const std::string& name, Function& function) override {
    function.entry = symbol(name);
    function.maxThreads = kMaxThreadsPerBlock;
    function.maxDynamicShared = kMaxSharedBytes;
  }

  std::unique_ptr<Memory> global(const std::string& name) override {
    auto memory = std::make_unique<Memory>();
    memory->host = static_cast<std::byte*>(symbol(name));
    memory->address = reinterpret_cast<uintptr_t>(memory->host);
    Dl_info where;
    void* entry = nullptr;
    if (dladdr1(memory->host, &where, &entry, RTLD_DL_SYMENT) != 0 && entry != nullptr) {
      memory->bytes = static_cast<const ElfW(Sym)*>(entry)->st_size;
    }
    return memory;
  }

 private:
  void* symbol(const std::string& name) const {
    void* address = dlsym(library_, name.c_str());
    if (address == nullptr) throw Failure("invalid-artifact", "The host image lacks " + name);
    return address;
  }

  MemoryFile file_;
  void* library_;
};

}  // namespace

std::unique_ptr<Module> loadModule(const std::vector<std::byte>& image) {
  return std::make_unique<HostModule>(image);
}

}  // namespace kernelpact::host
