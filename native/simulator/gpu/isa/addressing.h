#pragma once

#include <optional>

#include "simulator/gpu/isa/operands.h"
#include "simulator/gpu/machine/watch.h"

namespace kernelpact::simulator {

// The four scalar registers that describe a buffer.
struct BufferResource {
  BufferResource(const Wave& wave, unsigned firstRegister);

  // Hardware drops a store, and answers a load with zero, outside the buffer's stated size.
  bool admits(u32 index, u64 offset, unsigned bytes) const;

  u64 base;
  u32 stride;
  u32 records;
  bool isSwizzled;
  bool addsLane;
  unsigned rangeRule;
};

// For each active lane, where in host memory its access goes.
using Places = u8* [maxLanes];

// How a memory instruction forms its addresses.
struct Addressing {
  enum class Space { shared, scratch, global, flat, buffer };

  Space space = Space::shared;
  std::optional<unsigned> offsetRegister;  // A vector register.
  bool offsetIsWide = false;
  ScalarSource base;
  i64 fixedOffset = 0;
  unsigned resource = 0;                  // For buffers.
  std::optional<unsigned> indexRegister;  // For buffers.

  // Checks each active lane's access, `displacement` bytes on. Throws a Fault that names the lane.
  void locate(const Wave& wave, u32 displacement, unsigned bytes, AccessKind kind,
              Places& places) const;
};

}  // namespace kernelpact::simulator
