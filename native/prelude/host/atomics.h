#pragma once

// Relaxed, as on a GPU. Blocks run on several threads, so these are real atomics.

#include "../basics.h"

namespace kernelpact {

template <typename Value, typename Update>
KERNELPACT_INLINE Value updateAtomically(Value* address, Update update) {
  Value seen;
  __atomic_load(address, &seen, __ATOMIC_RELAXED);
  Value wanted;
  do {
    wanted = update(seen);
  } while (!__atomic_compare_exchange(address, &seen, &wanted, true, __ATOMIC_RELAXED,
                                      __ATOMIC_RELAXED));
  return seen;
}

template <typename Value>
constexpr bool kIsFloat = Same<Value, float>::value || Same<Value, double>::value;

}  // namespace kernelpact

#define KERNELPACT_ATOMIC(name, result)                                                    \
  template <typename Value>                                                                \
  KERNELPACT_INLINE Value name(Value* address, kernelpact::Exactly<Value> operand) {       \
    return kernelpact::updateAtomically(address,                                           \
                                        [operand](Value old) -> Value { return result; }); \
  }

// Integers have an instruction of their own.
#define KERNELPACT_FETCH_ATOMIC(name, op, builtin)                                          \
  template <typename Value>                                                                 \
  KERNELPACT_INLINE Value name(Value* address, kernelpact::Exactly<Value> operand) {        \
    if constexpr (kernelpact::kIsFloat<Value>) {                                            \
      return kernelpact::updateAtomically(address,                                          \
                                          [operand](Value old) { return old op operand; }); \
    } else {                                                                                \
      return builtin(address, operand, __ATOMIC_RELAXED);                                   \
    }                                                                                       \
  }

KERNELPACT_FETCH_ATOMIC(atomicAdd, +, __atomic_fetch_add)
KERNELPACT_FETCH_ATOMIC(atomicSub, -, __atomic_fetch_sub)
KERNELPACT_FETCH_ATOMIC(atomicAnd, &, __atomic_fetch_and)
KERNELPACT_FETCH_ATOMIC(atomicOr, |, __atomic_fetch_or)
KERNELPACT_FETCH_ATOMIC(atomicXor, ^, __atomic_fetch_xor)
KERNELPACT_ATOMIC(atomicExch, operand)
KERNELPACT_ATOMIC(atomicMin, (operand < old ? operand : old))
KERNELPACT_ATOMIC(atomicMax, (operand > old ? operand : old))
KERNELPACT_ATOMIC(atomicInc, (old >= operand ? 0 : old + 1))
KERNELPACT_ATOMIC(atomicDec, (old == 0 || old > operand ? operand : old - 1))

template <typename Value>
KERNELPACT_INLINE Value atomicCAS(Value* address, kernelpact::Exactly<Value> expected,
                                  kernelpact::Exactly<Value> wanted) {
  __atomic_compare_exchange(address, &expected, &wanted, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}

#define unsafeAtomicAdd atomicAdd
#define atomicAdd_system atomicAdd

KERNELPACT_INLINE void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
KERNELPACT_INLINE void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
KERNELPACT_INLINE void __threadfence_system() { __threadfence(); }
