#pragma once

#include <atomic>
#include <memory>

#include "simulator/gpu/machine/code_object.h"
#include "simulator/gpu/machine/dispatch.h"
#include "simulator/gpu/machine/watch.h"

namespace kernelpact::simulator {

// What all the blocks of one launch share.
struct Launch {
  static constexpr u64 noBlock = ~u64{0};

  Dispatch dispatch;
  DispatchPacket packet;
  KernelDescriptor descriptor;
  std::shared_ptr<CodeObject> code;
  std::unique_ptr<Watch> watch;
  unsigned lanes;
  Triple blocks;
  std::atomic<u64> faultedBlock = noBlock;  // The lowest so far.

  u64 blockCount() const { return u64{blocks[0]} * blocks[1] * blocks[2]; }
  u32 threadsPerBlock() const {
    return u32{packet.blockSize[0]} * packet.blockSize[1] * packet.blockSize[2];
  }
  u32 wavesPerBlock() const { return (threadsPerBlock() + lanes - 1) / lanes; }
};

}  // namespace kernelpact::simulator
