#pragma once

#include "core/backend.h"

namespace kernelpact::host {

// The CPU cores as one device, which runs the shared objects that our compiler builds.
Platform& platform();

}  // namespace kernelpact::host
