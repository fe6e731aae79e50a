#pragma once

#include <span>
#include <vector>

#include "xdna/abi.h"

namespace kernelpact::xdna {

// The words of a command, the header first.
using Packet = std::vector<uint32_t>;

// Where a stream lies in the heap. All zero for none.
struct StreamPlace {
  uint64_t address = 0;
  uint32_t bytes = 0;
};

struct Streams {
  StreamPlace main;
  StreamPlace save;
  StreamPlace restore;
};

// Only a raw stream's packet carries the buffers; the others have them patched into the stream.
Packet startPacket(abi::Opcode opcode, const Streams& streams, std::span<const uint64_t> buffers);

Packet chainPacket(std::span<const uint32_t> memberHandles);

}  // namespace kernelpact::xdna
