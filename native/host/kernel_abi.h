#pragma once

// How the host backend calls a kernel in a shared object that our compiler built.
// Stored bundles depend on this layout: it may only grow at the end.

#include <cstdint>

namespace kernelpact::host {

struct KernelCall {
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t dynamicSharedBytes;
  // Packed as the C++ parameters would be in a struct; aligned to 16 bytes.
  const void* args;
};

// Runs blocks [firstBlock, endBlock), numbered with x fastest. Many threads call it at once.
// Returns null, or a static message if the kernel could not run to its end.
using KernelEntry = const char* (*)(const KernelCall* call, uint64_t firstBlock, uint64_t endBlock);

inline constexpr uint32_t kMaxSharedBytes = 64 * 1024;
inline constexpr uint32_t kMaxThreadsPerBlock = 1024;

}  // namespace kernelpact::host
