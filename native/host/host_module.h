#pragma once

#include "core/backend.h"

namespace kernelpact::host {

// Loads a shared object from memory. Each load has global variables of its own.
std::unique_ptr<Module> loadModule(const std::vector<std::byte>& image);

}  // namespace kernelpact::host
