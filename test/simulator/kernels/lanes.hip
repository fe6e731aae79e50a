// Builtins that map to one instruction each. Lane i starts with 100 + i.
using u32 = unsigned;

#define KERNEL extern "C" __global__ void

template <int... controls>
__device__ void dpp(int* out) {
  const int value = 100 + threadIdx.x;
  ((out[threadIdx.x] = __builtin_amdgcn_update_dpp(-1, value, controls, 0xf, 0xf, false),
    out += warpSize),
   ...);
}

KERNEL permuteWithDpp(int* out) { dpp<DPP_CONTROLS>(out); }

KERNEL maskDpp(int* out) {
  constexpr int rowShiftRight1 = 0x111;
  const int value = 100 + threadIdx.x;
  out[threadIdx.x] = __builtin_amdgcn_update_dpp(-1, value, rowShiftRight1, 0b0110, 0b1011, true);
}

template <int... patterns>
__device__ void swizzle(int* out) {
  ((out[threadIdx.x] = __builtin_amdgcn_ds_swizzle(100 + threadIdx.x, patterns), out += warpSize),
   ...);
}

KERNEL permuteWithSwizzle(int* out) { swizzle<SWIZZLE_PATTERNS>(out); }

KERNEL push(int* out) {
  out[threadIdx.x] =
      __builtin_amdgcn_ds_permute(4 * ((threadIdx.x + 3) % warpSize), 100 + threadIdx.x);
}

KERNEL subtractDown(u32* out) {
  out[threadIdx.x] = __builtin_elementwise_sub_sat(1000 * threadIdx.x, 7066u);
}

KERNEL halve(float* values) { values[threadIdx.x] *= values[warpSize]; }

#ifdef __GFX9__
using Float4 = float __attribute__((ext_vector_type(4)));
using Float16 = float __attribute__((ext_vector_type(16)));
using Float32 = float __attribute__((ext_vector_type(32)));

// Each multiplies a column by a row, for several blocks at once.
KERNEL blocksOf4(float* a, float* b, Float4* d) {
  d[threadIdx.x] =
      __builtin_amdgcn_mfma_f32_4x4x1f32(a[threadIdx.x], b[threadIdx.x], Float4{}, 0, 0, 0);
}

KERNEL blocksOf16(float* a, float* b, Float16* d) {
  d[threadIdx.x] =
      __builtin_amdgcn_mfma_f32_16x16x1f32(a[threadIdx.x], b[threadIdx.x], Float16{}, 0, 0, 0);
}

KERNEL blocksOf32(float* a, float* b, Float32* d) {
  d[threadIdx.x] =
      __builtin_amdgcn_mfma_f32_32x32x1f32(a[threadIdx.x], b[threadIdx.x], Float32{}, 0, 0, 0);
}

KERNEL loadToShared(u32* values) {
  __shared__ u32 shared[64];
  const u32 start = u32(size_t((__attribute__((address_space(3))) u32*)shared));
  asm volatile("s_mov_b32 m0, %0 \n s_nop 0 \n global_load_lds_dword %1, off \n s_waitcnt vmcnt(0)"
               :
               : "s"(start), "v"(&values[63 - threadIdx.x])
               : "memory");
  values[threadIdx.x] = *(volatile u32*)&shared[threadIdx.x];
}

KERNEL float8s(float* values, u32* codes) {
  const float value = values[threadIdx.x];
  int packed = __builtin_amdgcn_cvt_pk_fp8_f32(value, -value, 0, false);
  packed = __builtin_amdgcn_cvt_pk_bf8_f32(value, -value, packed, true);
  codes[threadIdx.x] = packed;
  values[threadIdx.x] = __builtin_amdgcn_cvt_f32_fp8(packed, 1);
}
#else
using Half16 = _Float16 __attribute__((ext_vector_type(16)));

// The results go to the upper halves of `d`. `b` holds columns.
KERNEL halfResults(Half16* a, Half16* b, Half16* d) {
  const u32 lane = threadIdx.x;
  d[lane] = __builtin_amdgcn_wmma_f16_16x16x16_f16_w32(a[lane % 16], b[lane % 16], d[lane], true);
}
#endif
