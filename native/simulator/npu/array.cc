#include "simulator/npu/array.h"

#include <array>
#include <cstring>
#include <sstream>

#include "simulator/npu/settings.h"

namespace kernelpact::simulator::npu {
namespace {

using Descriptor = std::array<uint32_t, 8>;

constexpr uint32_t kDescriptorsAt = 0x1d000;
constexpr uint32_t kChannelsAt = 0x1d200;
constexpr uint32_t kReadChannelsAt = 0x1d210;
constexpr uint32_t kChannelsEnd = 0x1d220;
constexpr uint32_t kDescriptorsPerShim = 16;
constexpr uint32_t kPdiFirstWord = 0xdd;
constexpr size_t kMostWordsKept = size_t{1} << 24;

uint32_t bits(uint32_t word, int lowest, int count) { return word >> lowest & ((1U << count) - 1); }

class Array {
 public:
  explicit Array(const StreamRun& run)
      : run_(run), descriptors_(size_t{run.columns} * kDescriptorsPerShim) {}

  void run() {
    const uint32_t generation = settings().isFirstGeneration ? 3 : 4;
    if (bits(word(0), 16, 8) != generation) throw ProgramFault("the stream is for another device");
    if (word(12) != run_.stream.size())
      throw ProgramFault("the packet misstates the stream's size");
    isCompact_ = bits(word(0), 0, 8) == 1;
    uint64_t at = 16;
    for (uint32_t left = word(8); left > 0; --left) at += step(at);

    // Cores would hold the writes back until their input had arrived.
    for (const Descriptor& descriptor : reads_) forEachWord(descriptor, &Array::readWord);
    for (const Descriptor& descriptor : writes_) forEachWord(descriptor, &Array::writeWord);
  }

 private:
  uint32_t word(uint64_t at) const {
    uint32_t value = 0;
    if (at + sizeof value > run_.stream.size()) throw ProgramFault("the stream ends too soon");
    std::memcpy(&value, &run_.stream[at], sizeof value);
    return value;
  }

  uint64_t wide(uint64_t at) const { return word(at) | uint64_t{word(at + 4)} << 32; }

  // Returns the size of the operation.
  uint32_t step(uint64_t at) {
    const uint32_t code = bits(word(at), 0, 8);
    const uint64_t addressAt = at + (isCompact_ ? 4 : 8);
    const uint64_t valueAt = at + (isCompact_ ? 8 : 16);
    switch (code) {
      case 0:
        write(word(addressAt), word(valueAt), ~0U);
        return isCompact_ ? 12 : word(at + 20);
      case 1: {
        const uint32_t size = word(addressAt + 4);
        for (uint32_t offset = 0; addressAt + 8 + offset < at + size; offset += 4) {
          write(word(addressAt) + offset, word(addressAt + 8 + offset), ~0U);
        }
        return size;
      }
      case 3:
        write(word(addressAt), word(valueAt), word(valueAt + 4));
        [[fallthrough]];
      case 4:
      case 7:
        return isCompact_ ? 16 : word(at + 24);
      case 5:
        return 4;
      case 6:
        preempt();
        return 4;
      case 8:
        loadPdi(wide(at + 8));
        return 16;
      case 9:
        return 8;
      case 0x81:
        if (word(at + 4) == 24) {
          patch(word(at + 8), bits(word(at + 12), 0, 8), wide(at + 16));
        } else {
          patch(word(at + 24), wide(at + 32), wide(at + 40));
        }
        return word(at + 4);
      default:
        if (code >= 0x80) return word(at + 4);
        throw ProgramFault("operation " + std::to_string(code) + " is not simulated");
    }
  }

  void preempt() const {
    for (const std::span<const std::byte> stream : run_.preemption) {
      runStream({stream, {}, {}, run_.columns, run_.listed, run_.inHeap});
    }
  }

  void loadPdi(uint64_t address) const {
    uint32_t first = 0;
    std::memcpy(&first, resolve(run_.inHeap, address, 4, "a PDI").data(), sizeof first);
    if (first != kPdiFirstWord) throw ProgramFault("the stream loads something that is no PDI");
  }

  void patch(uint32_t address, uint64_t index, uint64_t offset) {
    if (run_.arguments.empty()) return;
    if (index >= run_.arguments.size()) throw ProgramFault("the packet lacks a buffer");
    const uint64_t value = run_.arguments[index] + offset + (index < 5 ? abi::kHostAperture : 0);
    write(address, static_cast<uint32_t>(value), ~0U);
    write(address + 4, static_cast<uint32_t>(value >> 32), 0xffff);
  }

  void write(uint32_t address, uint32_t value, uint32_t mask) {
    const uint32_t column = address >> 25;
    const uint32_t offset = bits(address, 0, 25);
    if (column >= run_.columns) throw ProgramFault("the stream leaves its context's columns");
    if (offset < kDescriptorsAt || offset >= kChannelsEnd) return;
    Descriptor* shim = &descriptors_[size_t{column} * kDescriptorsPerShim];
    if (offset < kChannelsAt) {
      uint32_t& held = shim[bits(offset, 5, 4)][bits(offset, 2, 3)];
      held = (held & ~mask) | (value & mask);
    } else if (offset % 8 == 4) {
      start(shim, value, offset >= kReadChannelsAt ? reads_ : writes_);
    }
  }

  static void start(Descriptor* shim, uint32_t task, std::vector<Descriptor>& transfers) {
    for (uint32_t run = 0; run <= bits(task, 16, 8); ++run) {
      uint32_t index = bits(task, 0, 4);
      for (uint32_t length = 1;; ++length) {
        Descriptor& descriptor = shim[index];
        transfers.push_back(descriptor);
        const uint32_t next = (bits(descriptor[6], 26, 6) + 1) % (bits(descriptor[6], 20, 6) + 1);
        descriptor[6] = next << 26 | bits(descriptor[6], 0, 26);
        if (bits(descriptor[7], 26, 1) == 0) break;
        if (length == kDescriptorsPerShim) throw ProgramFault("a task never ends");
        index = bits(descriptor[7], 27, 4);
      }
    }
  }

  void forEachWord(const Descriptor& words, void (Array::*move)(std::byte*)) {
    const auto stepOf = [&](size_t index) { return uint64_t{bits(words[index], 0, 20)} + 1; };
    const uint64_t address = (words[1] & ~3U) | uint64_t{bits(words[2], 0, 16)} << 32;
    const uint64_t base = address - abi::kHostAperture + 4 * stepOf(6) * bits(words[6], 26, 6);
    std::array<uint64_t, 3> counters{};
    for (uint32_t left = words[0]; left > 0; --left) {
      const uint64_t place =
          counters[0] * stepOf(3) + counters[1] * stepOf(4) + counters[2] * stepOf(5);
      (this->*move)(resolve(run_.listed, base + 4 * place, 4, "DMA").data());
      for (size_t axis = 0; ++counters[axis] == bits(words[3 + axis], 20, 10) && axis < 2; ++axis) {
        counters[axis] = 0;
      }
    }
  }

  void readWord(std::byte* place) {
    uint32_t value = 0;
    std::memcpy(&value, place, sizeof value);
    if (input_.size() < kMostWordsKept) input_.push_back(value);
  }

  void writeWord(std::byte* place) {
    const uint32_t value = ~(input_.empty() ? 0 : input_[written_++ % input_.size()]);
    std::memcpy(place, &value, sizeof value);
  }

  const StreamRun& run_;
  bool isCompact_ = false;
  std::vector<Descriptor> descriptors_;
  std::vector<Descriptor> reads_;
  std::vector<Descriptor> writes_;
  std::vector<uint32_t> input_;
  size_t written_ = 0;
};

}  // namespace

void runStream(const StreamRun& run) { Array(run).run(); }

std::span<std::byte> resolve(const BufferList& buffers, uint64_t address, uint64_t bytes,
                             const char* what) {
  for (const auto& buffer : buffers) {
    if (const std::span<std::byte> found = buffer->at(address, bytes); !found.empty()) return found;
  }
  std::ostringstream message;
  message << what << " at 0x" << std::hex << address << " is outside the command's buffers";
  throw ProgramFault(message.str());
}

}  // namespace kernelpact::simulator::npu
