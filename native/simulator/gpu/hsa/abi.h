// The part of the HSA runtime's ABI that HIP uses. Handles are structs of one u64, which are passed
// exactly as a u64 or a pointer is.
#pragma once

#include <atomic>
#include <cstddef>

#include "simulator/gpu/integers.h"

#define HSA_EXPORT extern "C" __attribute__((visibility("default")))

namespace kernelpact::simulator {

enum class Status : u32 {
  success = 0,
  memoryFault = 43,
  illegalInstruction = 42,
  error = 0x1000,
  invalidArgument = 0x1001,
  invalidAllocation = 0x1003,
  outOfResources = 0x1008,
  invalidPacketFormat = 0x1009,
  invalidCodeObject = 0x1010,
  invalidSymbolName = 0x1013,
  exception = 0x1016,
};

enum class Condition : u32 { equal, notEqual, less, greaterOrEqual };

// The CPU is 1 and the GPUs follow.
enum class Agent : u64 { cpu = 1 };

constexpr Agent gpuAgent(unsigned device) { return static_cast<Agent>(device + 2); }
constexpr unsigned deviceOf(Agent gpu) { return static_cast<unsigned>(gpu) - 2; }

// Stores the answer to a query, whose width depends on the attribute.
template <typename T>
Status answer(void* destination, const T& value) {
  std::memcpy(destination, &value, sizeof value);
  return Status::success;
}

// Says so on stderr, since HIP would only drop the device in silence.
Status unknownAttribute(const char* query, u32 attribute);

// amd_signal_t. HIP and device code read it through the handle.
struct alignas(64) SignalFields {
  i64 kind;
  std::atomic<i64> value;
  u64 eventMailbox;
  u32 eventId;
  u32 reserved;
  u64 startTime;
  u64 endTime;
};

class Signal;

// amd_queue_t, which begins with hsa_queue_t.
struct alignas(64) QueueFields {
  u32 type;
  u32 features;
  void* ring;
  Signal* doorbell;
  u32 slots;
  u32 reserved0;
  u64 id;
  u32 reserved1[4];
  std::atomic<u64> writeIndex;
  u32 sharedApertureHigh;
  u32 privateApertureHigh;
  u32 reserved2[14];
  std::atomic<u64> readIndex;
  u32 reserved3[30];
};
static_assert(offsetof(QueueFields, writeIndex) == 56 && offsetof(QueueFields, readIndex) == 128);
static_assert(sizeof(QueueFields) == 256);

enum class PacketType : u8 { vendor = 0, invalid = 1, dispatch = 2, barrierAnd = 3 };

struct DispatchPacket {
  u16 header;
  u16 dimensions;
  u16 blockSize[3];
  u16 reserved0;
  u32 gridSize[3];  // In threads.
  u32 privateBytes;
  u32 sharedBytes;
  u64 kernelDescriptor;
  u64 arguments;
  u64 reserved1;
  Signal* completion;
};

struct BarrierAndPacket {
  u16 header;
  u16 reserved0[3];
  Signal* dependencies[5];
  u64 reserved1;
  Signal* completion;
};

struct BarrierValuePacket {
  static constexpr u8 vendorFormat = 2;

  u16 header;
  u8 format;
  u8 reserved0[5];
  Signal* signal;
  i64 value;
  i64 mask;
  Condition condition;
  u32 reserved1[5];
  Signal* completion;
};

constexpr u64 packetBytes = 64;
static_assert(sizeof(DispatchPacket) == packetBytes && sizeof(BarrierAndPacket) == packetBytes &&
              sizeof(BarrierValuePacket) == packetBytes);

}  // namespace kernelpact::simulator
