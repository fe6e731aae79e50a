#pragma once

// Runs a stream's shim DMA word by word. It shares no code with the proof, which it thereby checks.
// There are no cores: the nth word that is written is the complement of the nth word that is read,
// starting over when those run out, so data visibly flows and is never a program's real output.

#include <stdexcept>

#include "simulator/npu/buffers.h"

namespace kernelpact::simulator::npu {

// The firmware would report an error, or the hardware would corrupt memory.
struct ProgramFault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct StreamRun {
  std::span<const std::byte> stream;
  // What saves the array and restores it. They run at every preemption point.
  std::vector<std::span<const std::byte>> preemption;
  // From the packet. Without any, patch operations do nothing.
  std::vector<uint64_t> arguments;
  uint32_t columns = 0;
  // What DMA may touch: the buffers that the submission listed.
  const BufferList& listed;
  const BufferList& inHeap;
};

void runStream(const StreamRun& run);

// Throws a ProgramFault unless one of the buffers holds the whole range.
std::span<std::byte> resolve(const BufferList& buffers, uint64_t address, uint64_t bytes,
                             const char* what);

}  // namespace kernelpact::simulator::npu
