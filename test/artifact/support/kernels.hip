// Kernels that need no header, so that a plain clang can build them.
#define KERNEL __attribute__((global))
#define DEVICE __attribute__((device))

DEVICE static unsigned thread() { return __builtin_amdgcn_workitem_id_x(); }

DEVICE int counters[4] = {10, 20, 30, 40};
// A pointer in a variable makes the linker emit a dynamic relocation.
DEVICE int* lastCounter = &counters[3];

extern "C" KERNEL void saxpy(float a, const float* __restrict__ x, float* y, unsigned n) {
  if (thread() < n) y[thread()] += a * x[thread()];
}

extern "C" KERNEL __attribute__((amdgpu_flat_work_group_size(1, 128))) void reverse(
    const int* __restrict__ in, int* __restrict__ out) {
  __attribute__((shared)) int tile[256];
  tile[thread()] = in[thread()];
  __builtin_amdgcn_s_barrier();
  out[thread()] = tile[127 - thread()];
}

extern "C" KERNEL void count(int* out) {
  counters[0] += 1;
  out[0] = counters[0];
  out[1] = *lastCounter;
}

// Reads the block size, so it has hidden arguments.
extern "C" KERNEL void convolve(int* out, int pad) {
  *out = pad + __builtin_amdgcn_workgroup_size_x();
}

struct Row {
  unsigned char step;
  const int* values;
  unsigned length;
};

extern "C" KERNEL void gather(Row row, int* out) {
  if (thread() < row.length) out[thread()] = row.values[thread()] + row.step;
}

struct Handle {
  int* target;
};

extern "C" KERNEL void mark(Handle handle) { *handle.target = 7; }

namespace maths::integer {
KERNEL void negate(int* x) { x[thread()] = -x[thread()]; }
}  // namespace maths::integer

template <typename T>
KERNEL void clear(T* x) {
  x[thread()] = 0;
}
template KERNEL void clear(int*);
template KERNEL void clear(float*);
