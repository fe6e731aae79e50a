#pragma once

// Operations from a call's arguments, starting at `first`. All that they touch must be `device`'s.

#include "addon/arguments.h"

namespace kernelpact::addon {

// (function, frame). lib/binding/launch-frame.ts describes the frame.
void readLaunch(const Arguments& args, size_t first, const Device* device, Launch& launch);
// (to, toOffset, from, fromOffset, bytes)
Copy readCopy(const Arguments& args, size_t first, const Device* device);
// (to, offset, pattern, width, count)
Fill readFill(const Arguments& args, size_t first, const Device* device);

void requireOwner(const Resource& resource, const Device* device);

}  // namespace kernelpact::addon
