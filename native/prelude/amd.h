#pragma once

// What hiprtc's built-in header lacks.

#include "basics.h"
#include "gpu_library.h"
#include "traced_atomics.h"

#ifndef assert
#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
#define assert(condition) ((condition) ? (void)0 : __builtin_trap())
#endif
#endif

// From HIP 7 on, the built-in one is no constant expression.
constexpr int kernelpactWaveSize = KERNELPACT_WAVE_SIZE;
#define warpSize kernelpactWaveSize

KERNELPACT_INLINE void __trap() { __builtin_trap(); }

namespace kernelpact {

KERNELPACT_INLINE void syncWave(unsigned long long /*mask*/ = 0) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

}  // namespace kernelpact

// Macros, since later ROCm releases have functions of these names.
#define __activemask() __ballot(1)
#define __syncwarp kernelpact::syncWave
