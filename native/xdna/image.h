#pragma once

// A program as lib/artifact/npu/encode.ts packs it, whatever files it came from.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "xdna/abi.h"

namespace kernelpact::xdna {

// What a program needs of one buffer argument.
struct Need {
  uint64_t bytes;
  bool writes;
  bool isOptional;
};

// An eight-byte field of a segment that receives an address.
struct Relocation {
  size_t segment;
  uint64_t offset;
  // A whole heap address, and not the address bits of a DMA descriptor.
  bool isPlain;
  bool isFromSegment;
  size_t source;
  int64_t addend;
  uint64_t least;
  uint64_t greatest;
};

struct Segment {
  bool isForDma;
  std::span<const std::byte> content;
};

// Its indices and ranges are checked. Its segments refer to the bytes that it was read from.
struct Image {
  explicit Image(std::span<const std::byte> packed);

  // Programs with one key can share a hardware context.
  std::string contextKey;
  abi::Opcode opcode;
  uint32_t columns;
  uint32_t operationsPerCycle;
  // The segment that holds the PDI of the context's compute unit.
  std::optional<size_t> unitSegment;
  uint8_t unitFunction;
  size_t streamSegment;
  uint64_t streamOffset;
  uint32_t streamBytes;
  // The streams that the firmware runs to let another context have the array: both or neither.
  std::optional<size_t> saveSegment;
  std::optional<size_t> restoreSegment;
  std::vector<Need> needs;
  std::vector<Segment> segments;
  std::vector<Relocation> relocations;
};

}  // namespace kernelpact::xdna
