#pragma once

#include <mutex>

#include "xdna/buffer.h"
#include "xdna/image.h"
#include "xdna/packet.h"

namespace kernelpact::xdna {

// Columns of the array, configured for one PDI or none.
//
// It has one command in flight at a time. That keeps clear of two traps of the driver: a fifth
// submission blocks, and the first has number 0, which to a wait means "the newest".
class HardwareContext {
 public:
  HardwareContext(const Driver& driver, const Buffer& heap, const Image& image, uint32_t coreRows);
  ~HardwareContext();
  HardwareContext(const HardwareContext&) = delete;
  HardwareContext& operator=(const HardwareContext&) = delete;

  // Whoever patches a stream of this context, or runs one, holds this.
  std::mutex& turn() { return turn_; }

  // Runs one packet, or several as a chain, and waits. Throws unless all of them completed.
  // `handles` are the buffers that they touch.
  void run(std::span<const Packet> packets, std::vector<uint32_t> handles);

 private:
  void create(const Image& image, uint32_t coreRows);
  void configure(const Buffer& heap, const Image& image, size_t unitSegment);
  void probe(const Buffer& heap, const Image& image);
  void destroy();
  const Buffer& write(size_t slot, const Packet& packet);
  void wait(uint64_t sequence);
  bool waitForSignal(uint64_t sequence);
  void checkState(const Buffer& command, const Buffer& first) const;

  const Driver& driver_;
  std::mutex turn_;
  uint32_t handle_ = 0;
  uint32_t syncObject_ = 0;
  // Until then, a packet that the driver ignores is of a kind that it does not know.
  bool hasCompletedOne_ = false;
  // An eventfd, or -1 once the kernel has turned out to be too old for one.
  int signal_ = -1;
  // The driver loads it again after every suspension and time-out.
  std::unique_ptr<Buffer> pdi_;
  std::vector<std::unique_ptr<Buffer>> commands_;
};

}  // namespace kernelpact::xdna
