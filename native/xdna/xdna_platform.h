#pragma once

#include "core/backend.h"

namespace kernelpact::xdna {

// Ryzen AI NPUs, through the amdxdna driver's ioctls.
Platform& platform();

}  // namespace kernelpact::xdna
