#pragma once

#include <vector>

#include "simulator/gpu/machine/global_memory.h"
#include "simulator/gpu/machine/launch.h"
#include "simulator/gpu/machine/wave.h"

namespace kernelpact::simulator {

// Runs blocks of one launch on one thread. The waves of a block take turns.
class BlockRunner {
 public:
  explicit BlockRunner(Launch& launch);

  // Throws a Fault that names the instruction, the block and the thread.
  void run(u64 blockIndex);

  u64 instructions() const { return instructions_; }

 private:
  void preparePrototype();
  void start(unsigned waveIndex);
  void takeTurn(unsigned waveIndex);
  Triple threadAt(u32 flatIndex) const;

  Launch& launch_;
  GlobalMemory global_;
  Wave prototype_{};  // What all waves start with.
  std::vector<Wave> waves_;
  std::vector<u32> threadIds_;  // Packed as in v0, for a block of `size_`.
  Triple block_{};
  Triple size_{};  // The last block along an axis may be short.
  u64 instructions_ = 0;
};

}  // namespace kernelpact::simulator
