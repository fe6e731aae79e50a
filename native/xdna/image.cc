#include "xdna/image.h"

#include <cstring>

#include "core/failure.h"

namespace kernelpact::xdna {
namespace {

constexpr size_t kKeyBytes = 32;
constexpr uint64_t kMaxBuffers = 64;
constexpr uint64_t kMaxColumns = 8;
constexpr uint64_t kNone = ~uint64_t{0};

void require(bool condition) {
  if (!condition) throw Failure("invalid-argument", "Expected a packed NPU program");
}

class Reader {
 public:
  explicit Reader(std::span<const std::byte> bytes) : rest_(bytes) {}

  std::span<const std::byte> take(uint64_t bytes) {
    require(bytes <= rest_.size());
    const std::span<const std::byte> taken = rest_.first(bytes);
    rest_ = rest_.subspan(bytes);
    return taken;
  }

  uint64_t word(uint64_t most = kNone) {
    uint64_t value = 0;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    require(value <= most);
    return value;
  }

  std::optional<size_t> indexOrNone() {
    const uint64_t index = word();
    return index == kNone ? std::nullopt : std::optional<size_t>(index);
  }

  bool flag() { return word(1) != 0; }

 private:
  std::span<const std::byte> rest_;
};

// The unit's segment belongs to the context, so nothing else may refer to it.
void requireRange(const Image& image, size_t segment, uint64_t offset, uint64_t bytes) {
  require(segment < image.segments.size() && segment != image.unitSegment);
  const uint64_t size = image.segments[segment].content.size();
  require(offset <= size && bytes <= size - offset);
}

void checkReferences(const Image& image) {
  require(image.unitSegment.has_value() == (image.opcode != abi::kSelfConfiguring));
  require(image.unitSegment.value_or(0) < image.segments.size());
  requireRange(image, image.streamSegment, image.streamOffset, image.streamBytes);
  for (const std::optional<size_t>& segment : {image.saveSegment, image.restoreSegment}) {
    if (segment) requireRange(image, *segment, 0, 0);
  }
  for (const Relocation& relocation : image.relocations) {
    requireRange(image, relocation.segment, relocation.offset, sizeof(uint64_t));
    if (relocation.isFromSegment) {
      requireRange(image, relocation.source, 0, 0);
    } else {
      require(relocation.source < image.needs.size());
    }
  }
}

}  // namespace

Image::Image(std::span<const std::byte> packed) {
  Reader reader(packed);
  contextKey.assign(reinterpret_cast<const char*>(reader.take(kKeyBytes).data()), kKeyBytes);
  opcode = static_cast<abi::Opcode>(reader.word(abi::kSelfConfiguring));
  require(opcode == abi::kRawStream || opcode >= abi::kControlElf);
  columns = reader.word(kMaxColumns);
  operationsPerCycle = reader.word(UINT32_MAX);
  unitSegment = reader.indexOrNone();
  unitFunction = reader.word(UINT8_MAX);
  streamSegment = reader.word();
  streamOffset = reader.word();
  streamBytes = reader.word(abi::kHeapBytes);
  saveSegment = reader.indexOrNone();
  restoreSegment = reader.indexOrNone();

  needs.resize(reader.word(kMaxBuffers));
  const uint64_t segmentCount = reader.word();
  const uint64_t relocationCount = reader.word();
  for (Need& need : needs) need = {reader.word(), reader.flag(), reader.flag()};
  std::vector<uint64_t> sizes;
  while (segments.size() < segmentCount) {
    segments.push_back({reader.flag(), {}});
    sizes.push_back(reader.word());
  }
  while (relocations.size() < relocationCount) {
    relocations.push_back({reader.word(), reader.word(), reader.flag(), reader.flag(),
                           reader.word(), static_cast<int64_t>(reader.word()), reader.word(),
                           reader.word()});
  }
  for (size_t index = 0; index < segmentCount; ++index) {
    segments[index].content = reader.take(sizes[index]);
  }
  checkReferences(*this);
}

}  // namespace kernelpact::xdna
