#pragma once

#include <memory>
#include <mutex>
#include <set>
#include <type_traits>

#include "core/shared_library.h"
#include "hip/abi.h"

namespace kernelpact::hip {

// HIP frees its devices at exit without waiting for their work, while the HSA runtime's thread
// goes on calling it about each command that ends. This brings both to rest first.
class AmdExit {
 public:
  // Call once, when the library has loaded.
  static std::shared_ptr<AmdExit> install(const SharedLibrary& library);
  explicit AmdExit(const SharedLibrary& library);

  // Any thread. A device counts until the exit, since HIP may hear of its work after it is closed.
  void noteOpened(int ordinal);

 private:
  void settle();
  void waitForHandlerPass() const;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define KERNELPACT_MEMBER(name, Result, parameters) \
  std::add_pointer_t<Result parameters> name = nullptr;
  KERNELPACT_AMD_EXIT_FUNCTIONS(KERNELPACT_MEMBER)
#undef KERNELPACT_MEMBER
  // NOLINTEND(bugprone-macro-parentheses)

  std::mutex mutex_;
  std::set<int> opened_;
};

}  // namespace kernelpact::hip
