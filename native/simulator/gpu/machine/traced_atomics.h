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

  // If the instruction has the line of one, where the run of code with that line starts.
  // Any thread may call this.
  std::optional<u64> startOfRunAt(u64 codeAddress) const {
    if (!lines_) return std::nullopt;
    const std::lock_guard lock(mutex_);
    const std::string frames = lines_->framesAt(codeAddress);
    if (frames.find(header) == frames.npos) return std::nullopt;
    while (lines_->framesAt(codeAddress - 4) == frames) codeAddress -= 4;
    return codeAddress;
  }

 private:
  static constexpr std::string_view header = "traced_atomics.h";

  mutable std::mutex mutex_;
  std::optional<SourceLines> lines_;
};

}  // namespace kernelpact::simulator
