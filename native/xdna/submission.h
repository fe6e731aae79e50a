#pragma once

#include "xdna/xdna_module.h"

namespace kernelpact::xdna {

// A launch that has been checked against its program. It holds bare pointers: the stream keeps
// their targets alive until a later event is done.
struct Call {
  explicit Call(const Launch& launch);

  // The bytes of one argument that the program may touch.
  struct Extent {
    const NpuMemory* memory;
    uint64_t offset;
    uint64_t bytes;
    bool isWritten;

    bool operator==(const Extent&) const = default;
  };

  NpuModule* module;
  // One for each of the program's arguments; 0 for one that is left out.
  std::vector<uint64_t> addresses;
  std::vector<Extent> extents;
  Packet packet;
};

// Launches that go to the driver as one command.
class Submission {
 public:
  bool isEmpty() const { return calls_.empty(); }
  bool canTake(const Call& call) const;
  void add(Call call);
  // Blocks until they have run, and throws if they failed.
  void run() const;

 private:
  std::vector<Call> calls_;
  uint64_t chainBytes_ = 0;
  size_t listedBuffers_ = 0;
};

}  // namespace kernelpact::xdna
