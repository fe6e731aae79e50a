#pragma once

#include <cstddef>

namespace kernelpact {

// Copies on several threads, since one core cannot keep up with a GPU's link.
// The ranges may overlap.
void parallelCopy(std::byte* to, const std::byte* from, size_t bytes);

}  // namespace kernelpact
