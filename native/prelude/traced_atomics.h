#pragma once

// An atomic load or store can be the very same instruction as a plain one. With this header they
// are inlined from a file of their own, whose name the simulator finds in the line tables. Only
// `verify` asks for it.
//
// Unoptimised code is left alone, since it would choose the order and the scope as it runs. So are
// the built-ins that pass the value by pointer, whose plain access would seem atomic too.

#if defined(KERNELPACT_TRACE_ATOMICS) && defined(__HIP_DEVICE_COMPILE__) && defined(__OPTIMIZE__)

#define KERNELPACT_TRACED __attribute__((host, device, always_inline)) inline

namespace kernelpact::traced {

template <typename T>
KERNELPACT_TRACED auto valueIn(T* place) {
  return *place;
}

// Without its qualifiers and its address space.
template <typename T>
using Value = decltype(traced::valueIn(static_cast<T*>(nullptr)));

}  // namespace kernelpact::traced

// These names appear in the source, where its macros could replace any that is not reserved.

template <typename T>
KERNELPACT_TRACED auto __traced_hip_load(T* place, int order, int scope) noexcept {
  return __hip_atomic_load(place, order, scope);
}

template <typename T>
KERNELPACT_TRACED void __traced_hip_store(T* place, kernelpact::traced::Value<T> value, int order,
                                          int scope) noexcept {
  __hip_atomic_store(place, value, order, scope);
}

template <typename T>
KERNELPACT_TRACED auto __traced_scoped_load(T* place, int order, int scope) noexcept {
  return __scoped_atomic_load_n(place, order, scope);
}

template <typename T>
KERNELPACT_TRACED void __traced_scoped_store(T* place, kernelpact::traced::Value<T> value,
                                             int order, int scope) noexcept {
  __scoped_atomic_store_n(place, value, order, scope);
}

template <typename T>
KERNELPACT_TRACED auto __traced_load(T* place, int order) noexcept {
  return __atomic_load_n(place, order);
}

template <typename T>
KERNELPACT_TRACED void __traced_store(T* place, kernelpact::traced::Value<T> value,
                                      int order) noexcept {
  __atomic_store_n(place, value, order);
}

#define __hip_atomic_load(...) __traced_hip_load(__VA_ARGS__)
#define __hip_atomic_store(...) __traced_hip_store(__VA_ARGS__)
#define __scoped_atomic_load_n(...) __traced_scoped_load(__VA_ARGS__)
#define __scoped_atomic_store_n(...) __traced_scoped_store(__VA_ARGS__)
#define __atomic_load_n(...) __traced_load(__VA_ARGS__)
#define __atomic_store_n(...) __traced_store(__VA_ARGS__)

#endif
