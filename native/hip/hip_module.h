#pragma once

#include "hip/gpu.h"

namespace kernelpact::hip {

std::unique_ptr<Module> loadModule(const Gpu& gpu, std::vector<std::byte> image);

}  // namespace kernelpact::hip
