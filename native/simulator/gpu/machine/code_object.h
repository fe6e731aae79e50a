#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "simulator/gpu/address_space.h"
#include "simulator/gpu/isa/instruction.h"
#include "simulator/gpu/machine/kernel_descriptor.h"
#include "simulator/gpu/machine/traced_atomics.h"

namespace kernelpact::simulator {

struct Symbol : Range {
  std::string name;

  bool isKernel() const { return name.ends_with(".kd") && bytes == sizeof(KernelDescriptor); }
  KernelDescriptor descriptor() const { return loadUnaligned<KernelDescriptor>(pointerTo(begin)); }
};

// An ELF image in device memory, with its instructions decoded as they are first reached.
class CodeObject {
 public:
  // Throws std::runtime_error for an image that it cannot load.
  static std::shared_ptr<CodeObject> load(std::string_view image, unsigned device);
  // Null unless a loaded code object holds the address.
  static std::shared_ptr<CodeObject> holding(u64 address);

  CodeObject(std::string_view image, unsigned device);
  CodeObject(const CodeObject&) = delete;
  CodeObject& operator=(const CodeObject&) = delete;
  ~CodeObject();

  // Kernels that are running keep the object alive, but no more can start.
  void unload();

  u64 base() const { return memory_->begin; }
  const std::vector<Symbol>& symbols() const { return symbols_; }
  bool contains(u64 address) const { return memory_->contains(address); }
  bool hasCodeAt(u64 address) const { return text_.contains(address); }
  bool belongsToHip() const { return belongsToHip_; }

  // The ELF file, for its line tables. It is kept only when launches are checked or counted.
  std::string_view image() const { return image_; }
  const TracedAtomics& tracedAtomics() const { return tracedAtomics_; }

  // Any thread may call this. Throws a Fault for an address outside the code.
  const Instruction& instructionAt(u64 address) {
    if (text_.contains(address)) [[likely]] {
      const Instruction* known = slotOf(address).load(std::memory_order_acquire);
      if (known != nullptr) [[likely]]
        return *known;
    }
    return decodeAt(address);
  }

 private:
  class Image;

  std::atomic<const Instruction*>& slotOf(u64 address) {
    return decoded_[(address - text_.begin) / 4];
  }

  const Instruction& decodeAt(u64 address);
  void copySegments(const Image& image, unsigned device);
  void readSections(const Image& image);
  void audit();

  std::shared_ptr<Allocation> memory_;
  const std::string image_;
  const TracedAtomics tracedAtomics_{image_};
  bool belongsToHip_;
  Range text_;
  std::vector<Symbol> symbols_;
  std::vector<Range> functions_;
  std::vector<std::atomic<const Instruction*>> decoded_;  // Owned; one slot for each word.
};

}  // namespace kernelpact::simulator
