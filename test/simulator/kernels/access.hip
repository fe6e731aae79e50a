// Kernels that go wrong when their arguments tell them to, and some that only look wrong.
using u32 = unsigned;

#define KERNEL extern "C" __global__ void

__device__ int globalId() { return blockIdx.x * blockDim.x + threadIdx.x; }

KERNEL copy(unsigned char* from, unsigned char* to, int n, int fromShift, int toShift) {
  if (globalId() < n) to[globalId() + toShift] = from[globalId() + fromShift];
}

KERNEL copyVectors(uint4* from, uint4* to) { to[threadIdx.x] = from[threadIdx.x]; }

KERNEL count(u32* counters, int byteOffset) {
  atomicAdd(reinterpret_cast<u32*>(reinterpret_cast<char*>(counters) + byteOffset), 1);
}

KERNEL writeThenRead(volatile u32* out, int readShift) {
  out[threadIdx.x] = 5;
  out[threadIdx.x] = out[threadIdx.x + readShift] + 1;
}

KERNEL useShared(u32* out, int shift) {
  extern __shared__ u32 shared[];
  shared[threadIdx.x + shift] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = shared[63 - threadIdx.x];
}

KERNEL usePrivate(u32* out, int index) {
  volatile u32 own[64];
  own[index] = 9;
  out[threadIdx.x] = own[index];
}

// Uniform reads of constant data become scalar loads.
using Constant = const __attribute__((address_space(4))) u32;

KERNEL readUniform(u32* from, u32* out, int index) { out[threadIdx.x] = ((Constant*)from)[index]; }

// The compiler loads four words for these three, and a whole word for the byte.
KERNEL widened(u32* three, unsigned char* one, u32* out) {
  using Three = u32 __attribute__((ext_vector_type(3)));
  struct alignas(4) Byte {
    unsigned char value;
  };
  const Three words = *(const __attribute__((address_space(4))) Three*)three;
  const u32 byte = ((const __attribute__((address_space(4))) Byte*)one)->value;
  out[threadIdx.x] = words.x + words.y + words.z + byte;
}

KERNEL trapIn(u32* out, u32 thread) {
  if (globalId() == thread) __builtin_trap();
  out[0] = 1;
}

KERNEL exotic(u32* out, u32 which) {
  u32 value = threadIdx.x;
  if (which == 1) asm volatile("v_cubeid_f32 %0, %0, %0, %0" : "+v"(value));
  if (which == 2) asm volatile("v_mad_u32_u24 %0, %0, %0, %0 clamp" : "+v"(value));
  if (which == 3) asm volatile("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1");
  out[threadIdx.x] = value;
}
