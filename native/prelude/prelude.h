#pragma once

// Precedes every kernel source, so that one dialect of HIP compiles for every platform. These
// headers are compiled with kernels, never into the addon. They avoid system headers, which a
// run-time compiler lacks and which would double the time of a host compile.

#if defined(KERNELPACT_HOST)
#include "host/platform.h"
#elif defined(KERNELPACT_NVIDIA)
#include "nvidia.h"
#else
#include "amd.h"
#endif

#include "narrow_floats.h"
#include "signature.h"

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;

// Other compilers ignore this attribute, so that such a vector would silently be one element.
#if !defined(__clang__)
#define ext_vector_type(lanes) aligned(ext_vector_type_needs_clang_so_use_float4_and_its_kin)
#define __ext_vector_type__ ext_vector_type
#endif

#ifndef HIP_DYNAMIC_SHARED
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#endif

#ifndef hipThreadIdx_x
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
#endif

// Where a wave moves in lockstep, the lanes that reach a call are the ones that take part.
#if !defined(KERNELPACT_NVIDIA)
#define __shfl_sync(mask, ...) ((void)(mask), __shfl(__VA_ARGS__))
#define __shfl_up_sync(mask, ...) ((void)(mask), __shfl_up(__VA_ARGS__))
#define __shfl_down_sync(mask, ...) ((void)(mask), __shfl_down(__VA_ARGS__))
#define __shfl_xor_sync(mask, ...) ((void)(mask), __shfl_xor(__VA_ARGS__))
#define __ballot_sync(mask, ...) (__ballot(__VA_ARGS__) & (mask))
#define __any_sync(mask, ...) ((void)(mask), __any(__VA_ARGS__))
#define __all_sync(mask, ...) ((void)(mask), __all(__VA_ARGS__))
#endif
