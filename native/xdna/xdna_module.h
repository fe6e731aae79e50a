#pragma once

#include "xdna/context_pool.h"
#include "xdna/xdna_memory.h"

namespace kernelpact::xdna {

// One program, with its context and the only copy of its stream.
class NpuModule : public Module {
 public:
  NpuModule(const Driver& driver, ContextPool& pool, std::span<const std::byte> packed);

  void resolve(const std::string& name, Function& function) override;
  std::unique_ptr<Memory> global(const std::string& name) override;

  HardwareContext& context() const { return *context_; }
  abi::Opcode opcode() const { return image_.opcode; }
  const std::vector<Need>& needs() const { return image_.needs; }
  size_t segmentCount() const { return segments_.size(); }
  // Whether buffers' addresses go into the program itself.
  bool isPatched() const { return !image_.relocations.empty(); }

  // Throws unless the program can be given buffers at these addresses.
  void checkAddresses(std::span<const uint64_t> buffers) const;
  Packet packetFor(std::span<const uint64_t> buffers) const;
  // The caller has the context's turn.
  void patch(std::span<const uint64_t> buffers);
  std::vector<uint32_t> handles() const;

 private:
  StreamPlace placeOf(std::optional<size_t> segment) const;
  void apply(const Relocation& relocation, uint64_t source) const;

  // Once loaded it has no segments, and only the relocations that come from buffers.
  Image image_;
  std::shared_ptr<HardwareContext> context_;
  // Null for the one that the context holds.
  std::vector<std::unique_ptr<Buffer>> segments_;
  std::vector<uint64_t> patchedFor_;
};

}  // namespace kernelpact::xdna
