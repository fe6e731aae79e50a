#pragma once

// All that precedes a source which hipcc compiles. The signature records come first, out of the
// reach of the source's macros, so the types of HIP's headers that they name are declared here.

#define KERNELPACT_HIPCC 1

struct __half;
struct __half2;
struct __hip_bfloat16;
struct __hip_bfloat162;
struct hip_bfloat16;
struct __hip_fp8_e4m3;
struct __hip_fp8_e5m2;
struct __hip_fp8_e4m3_fnuz;
struct __hip_fp8_e5m2_fnuz;

template <typename Element, unsigned Lanes>
struct HIP_vector_type;

#include "signature.h"
#include "traced_atomics.h"
