#pragma once

// Operations from a call's arguments, starting at `first`. All that they touch must be `device`'s.

#include "addon/arguments.h"

namespace kernelpact::addon {

// What every function handle holds. JavaScript packs a launch straight into the frame, which
// lib/binding/launch-frame.ts describes.
struct FramedFunction : Function {
  // Shared with the ArrayBuffer over it.
  std::shared_ptr<std::byte[]> frame;

  size_t frameBytes() const;
};

inline const FramedFunction& framed(const Function& function) {
  return static_cast<const FramedFunction&>(function);
}

void readFrame(const Handles& handles, const std::shared_ptr<Function>& function,
               const std::byte* frame, const Device* device, Launch& launch);

// (function, frame)
void readLaunch(const Arguments& args, size_t first, const Device* device, Launch& launch);
// (to, toOffset, from, fromOffset, bytes)
Copy readCopy(const Arguments& args, size_t first, const Device* device);
// (to, offset, pattern, width, count)
Fill readFill(const Arguments& args, size_t first, const Device* device);

void requireOwner(const Resource& resource, const Device* device);

}  // namespace kernelpact::addon
