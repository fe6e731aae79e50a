#include "core/pages.h"

#include <sys/mman.h>

#include "core/failure.h"

namespace kernelpact {

Pages::Pages(size_t bytes) : bytes_(bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) {
    throw Failure("out-of-memory", "The system refused " + std::to_string(bytes) + " bytes");
  }
  constexpr size_t kHugePage = size_t{2} * 1024 * 1024;
  if (bytes >= kHugePage) madvise(pages, bytes, MADV_HUGEPAGE);
  // Starting a child process would otherwise write-protect the pages under a device that uses them.
  madvise(pages, bytes, MADV_DONTFORK);
  data_ = static_cast<std::byte*>(pages);
}

Pages::~Pages() { munmap(data_, bytes_); }

}  // namespace kernelpact
