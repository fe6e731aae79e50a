#pragma once

#include <mutex>
#include <optional>

#include "simulator/gpu/machine/source_lines.h"

namespace kernelpact::simulator {

// The loads and stores that the source made atomic, if it was compiled with the prelude's header
// of the same name.
class TracedAtomics {
 public:
  // The image must outlive it, and may be empty.
  explicit TracedAtomics(std::string_view image) {
    if (image.find(header) != image.npos) lines_.emplace(image);
  }

  // Any thread may call this.
  bool includes(u64 codeAddress) const {
    if (!lines_) return false;
    const std::lock_guard lock(mutex_);
    return lines_->framesAt(codeAddress).find(header) != std::string::npos;
  }

 private:
  static constexpr std::string_view header = "traced_atomics.h";

  mutable std::mutex mutex_;
  std::optional<SourceLines> lines_;
};

}  // namespace kernelpact::simulator
