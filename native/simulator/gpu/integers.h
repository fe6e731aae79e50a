#pragma once

#include <cstdint>
#include <cstring>

namespace kernelpact::simulator {

// Named as in the instruction set's manuals.
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;

constexpr u64 lowBits(unsigned count) { return count >= 64 ? ~u64{0} : (u64{1} << count) - 1; }

constexpr u64 bitField(u64 value, unsigned first, unsigned count) {
  return (value >> first) & lowBits(count);
}

constexpr bool bitAt(u64 value, unsigned index) { return ((value >> index) & 1) != 0; }

// `count` is from 1 to 64.
constexpr i64 signExtend(u64 value, unsigned count) {
  return static_cast<i64>(value << (64 - count)) >> (64 - count);
}

template <typename T>
T loadUnaligned(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename T>
void storeUnaligned(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

inline u64 addressOf(const void* pointer) { return reinterpret_cast<u64>(pointer); }

template <typename T = u8>
T* pointerTo(u64 address) {
  return reinterpret_cast<T*>(address);
}

}  // namespace kernelpact::simulator
