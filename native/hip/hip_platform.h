#pragma once

#include "core/backend.h"

namespace kernelpact::hip {

enum class Vendor { kAmd, kNvidia };

// Loads the first of the libraries that works, once for the process. Throws a `no-runtime`
// Failure that gives the loader's reason for each.
Platform& platform(Vendor vendor, const std::vector<std::string>& libraries);

}  // namespace kernelpact::hip
