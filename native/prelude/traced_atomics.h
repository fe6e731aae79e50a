#pragma once

// An atomic load or store can be the very same instruction as a plain one. With this header they
// are inlined from a file of their own, whose name the simulator finds in the line tables. Only
// `verify` asks for it.

#if defined(KERNELPACT_TRACE_ATOMICS) && defined(__HIP_DEVICE_COMPILE__)

#define KERNELPACT_TRACED __attribute__((host, device, always_inline)) inline

namespace kernelpact::traced {

template <typename T>
KERNELPACT_TRACED auto valueIn(T* place) {
  return *place;
}

// Without its qualifiers and its address space.
template <typename T>
using Value = decltype(traced::valueIn(static_cast<T*>(nullptr)));

template <typename T>
KERNELPACT_TRACED auto hipLoad(T* place, int order, int scope) {
  return __hip_atomic_load(place, order, scope);
}

template <typename T>
KERNELPACT_TRACED void hipStore(T* place, Value<T> value, int order, int scope) {
  __hip_atomic_store(place, value, order, scope);
}

template <typename T>
KERNELPACT_TRACED auto scopedLoad(T* place, int order, int scope) {
  return __scoped_atomic_load_n(place, order, scope);
}

template <typename T>
KERNELPACT_TRACED void scopedStore(T* place, Value<T> value, int order, int scope) {
  __scoped_atomic_store_n(place, value, order, scope);
}

template <typename T>
KERNELPACT_TRACED auto load(T* place, int order) {
  return __atomic_load_n(place, order);
}

template <typename T>
KERNELPACT_TRACED void store(T* place, Value<T> value, int order) {
  __atomic_store_n(place, value, order);
}

template <typename T, typename To>
KERNELPACT_TRACED void loadInto(T* place, To* result, int order) {
  __atomic_load(place, result, order);
}

template <typename T, typename From>
KERNELPACT_TRACED void storeFrom(T* place, From* value, int order) {
  __atomic_store(place, value, order);
}

}  // namespace kernelpact::traced

#define __hip_atomic_load(...) ::kernelpact::traced::hipLoad(__VA_ARGS__)
#define __hip_atomic_store(...) ::kernelpact::traced::hipStore(__VA_ARGS__)
#define __scoped_atomic_load_n(...) ::kernelpact::traced::scopedLoad(__VA_ARGS__)
#define __scoped_atomic_store_n(...) ::kernelpact::traced::scopedStore(__VA_ARGS__)
#define __atomic_load_n(...) ::kernelpact::traced::load(__VA_ARGS__)
#define __atomic_store_n(...) ::kernelpact::traced::store(__VA_ARGS__)
#define __atomic_load(...) ::kernelpact::traced::loadInto(__VA_ARGS__)
#define __atomic_store(...) ::kernelpact::traced::storeFrom(__VA_ARGS__)

#endif
