#pragma once

#include <span>
#include <vector>

#include "xdna/abi.h"

namespace kernelpact::xdna {

// The words of a command, the header first.
using Packet = std::vector<uint32_t>;

// Only a raw stream's packet carries the buffers; the others have them patched into the stream.
Packet startPacket(abi::Opcode opcode, uint64_t stream, uint32_t streamBytes,
                   std::span<const uint64_t> buffers);

Packet chainPacket(std::span<const uint32_t> memberHandles);

}  // namespace kernelpact::xdna
