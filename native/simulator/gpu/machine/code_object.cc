#include "simulator/gpu/machine/code_object.h"

#include <elf.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <stdexcept>
#include <unordered_map>

#include "simulator/gpu/fault.h"
#include "simulator/gpu/isa/decode.h"
#include "simulator/gpu/isa/verdict.h"
#include "simulator/gpu/json.h"
#include "simulator/gpu/switches.h"

namespace kernelpact::simulator {
namespace {

struct LoadedObjects {
  std::mutex mutex;
  std::map<u64, std::shared_ptr<CodeObject>> byBase;
};

LoadedObjects& loaded() {
  static auto* const objects = new LoadedObjects;
  return *objects;
}

void require(bool condition, const char* problem) {
  if (!condition) throw std::runtime_error(problem);
}

}  // namespace

// Reads an ELF file without trusting its offsets.
class CodeObject::Image {
 public:
  explicit Image(std::string_view bytes) : bytes_(bytes), header_(read<Elf64_Ehdr>(0)) {
    require(bytes.starts_with(ELFMAG) && header_.e_machine == EM_AMDGPU, "it is no AMD GPU ELF");
  }

  std::string_view slice(u64 offset, u64 count) const {
    require(offset <= bytes_.size() && count <= bytes_.size() - offset, "it is truncated");
    return bytes_.substr(offset, count);
  }

  template <typename T>
  T read(u64 offset, u64 index = 0) const {
    return loadUnaligned<T>(slice(offset + index * sizeof(T), sizeof(T)).data());
  }

  unsigned segmentCount() const { return header_.e_phnum; }
  unsigned sectionCount() const { return header_.e_shnum; }
  Elf64_Phdr segment(unsigned index) const { return read<Elf64_Phdr>(header_.e_phoff, index); }
  Elf64_Shdr section(unsigned index) const { return read<Elf64_Shdr>(header_.e_shoff, index); }

  std::string nameOf(const Elf64_Sym& symbol, const Elf64_Shdr& table) const {
    const Elf64_Shdr strings = section(table.sh_link);
    const auto rest = slice(strings.sh_offset, strings.sh_size).substr(symbol.st_name);
    return std::string(rest.substr(0, rest.find('\0')));
  }

  void relocate(const Elf64_Shdr& table, const Range& memory) const {
    constexpr u32 absolute64 = 3;
    constexpr u32 relative64 = 13;
    for (u64 i = 0; i < table.sh_size / sizeof(Elf64_Rela); ++i) {
      const auto entry = read<Elf64_Rela>(table.sh_offset, i);
      u64 value = memory.begin + entry.r_addend;
      if (ELF64_R_TYPE(entry.r_info) == absolute64) {
        const auto symbol =
            read<Elf64_Sym>(section(table.sh_link).sh_offset, ELF64_R_SYM(entry.r_info));
        require(symbol.st_shndx != SHN_UNDEF, "it refers to an undefined symbol");
        value += symbol.st_value;
      } else {
        require(ELF64_R_TYPE(entry.r_info) == relative64, "it has an unknown kind of relocation");
      }
      const u64 place = memory.begin + entry.r_offset;
      require(memory.contains(place, sizeof value), "a relocation lies outside it");
      storeUnaligned(pointerTo(place), value);
    }
  }

 private:
  std::string_view bytes_;
  Elf64_Ehdr header_;
};

std::shared_ptr<CodeObject> CodeObject::load(std::string_view image, unsigned device) {
  auto code = std::make_shared<CodeObject>(image, device);
  // HIP 7's own module has kernels for images, which no simulated device is given.
  if (settings().auditsCode && !code->belongsToHip()) code->audit();
  const std::lock_guard lock(loaded().mutex);
  loaded().byBase.emplace(code->base(), code);
  return code;
}

std::shared_ptr<CodeObject> CodeObject::holding(u64 address) {
  const std::lock_guard lock(loaded().mutex);
  const auto above = loaded().byBase.upper_bound(address);
  if (above == loaded().byBase.begin()) return nullptr;
  const auto& code = std::prev(above)->second;
  return code->memory_->contains(address) ? code : nullptr;
}

CodeObject::CodeObject(std::string_view bytes, unsigned device)
    : image_(settings().checks || settings().counts ? bytes : "") {
  const Image image(bytes);
  try {
    copySegments(image, device);
    readSections(image);
  } catch (...) {
    if (memory_) removeAllocation(base());
    throw;
  }
  decoded_ = std::vector<std::atomic<const Instruction*>>(text_.bytes / 4 + 1);
  belongsToHip_ = std::ranges::any_of(
      symbols_, [](const Symbol& symbol) { return symbol.name.starts_with("__amd_rocclr_"); });
}

CodeObject::~CodeObject() {
  for (const auto& instruction : decoded_) delete instruction.load();
  removeAllocation(base());
}

void CodeObject::unload() {
  const std::lock_guard lock(loaded().mutex);
  loaded().byBase.erase(base());
}

void CodeObject::copySegments(const Image& image, unsigned device) {
  u64 bytes = 0;
  for (unsigned i = 0; i < image.segmentCount(); ++i) {
    const Elf64_Phdr segment = image.segment(i);
    if (segment.p_type == PT_LOAD) bytes = std::max(bytes, segment.p_vaddr + segment.p_memsz);
  }
  memory_ = allocate(bytes, Allocation::Kind::code, device);
  require(memory_ != nullptr, "there is no memory for it");

  for (unsigned i = 0; i < image.segmentCount(); ++i) {
    const Elf64_Phdr segment = image.segment(i);
    if (segment.p_type != PT_LOAD || segment.p_filesz == 0) continue;
    const Range place{base() + segment.p_vaddr, segment.p_filesz};
    require(memory_->contains(place.begin, place.bytes), "a segment lies outside it");
    image.slice(segment.p_offset, place.bytes).copy(pointerTo<char>(place.begin), place.bytes);
    if ((segment.p_flags & PF_X) == 0) continue;
    require(text_.bytes == 0, "it has several code segments");
    text_ = place;
  }
}

void CodeObject::readSections(const Image& image) {
  for (unsigned i = 0; i < image.sectionCount(); ++i) {
    const Elf64_Shdr section = image.section(i);
    if (section.sh_type == SHT_RELA && (section.sh_flags & SHF_ALLOC) != 0) {
      image.relocate(section, *memory_);
    }
    if (section.sh_type != SHT_DYNSYM && section.sh_type != SHT_SYMTAB) continue;
    for (u64 index = 0; index < section.sh_size / sizeof(Elf64_Sym); ++index) {
      const auto symbol = image.read<Elf64_Sym>(section.sh_offset, index);
      const Range range{base() + symbol.st_value, symbol.st_size};
      if (symbol.st_shndx == SHN_UNDEF || !memory_->contains(range.begin, range.bytes)) continue;
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) functions_.push_back(range);
      if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && section.sh_type == SHT_DYNSYM) {
        symbols_.push_back({range, image.nameOf(symbol, section)});
      }
    }
  }
}

const Instruction& CodeObject::decodeAt(u64 address) {
  if (!text_.contains(address) || address % 4 != 0) {
    throw Fault("fault", format("it jumped to 0x%lx, which is not in its code", address));
  }
  auto fresh = decode({pointerTo<char>(address), text_.end() - address});
  const Instruction* earlier = nullptr;
  if (!slotOf(address).compare_exchange_strong(earlier, fresh.get())) return *earlier;
  return *fresh.release();
}

// Decodes every function, run or not, and reports each opcode's count and what cannot run.
void CodeObject::audit() {
  std::unordered_map<const Verdict*, i64> tallies;
  // Hand-written functions state no size, and end where a later one begins.
  std::ranges::sort(functions_, std::greater{}, &Range::begin);
  u64 laterBegin = text_.end();
  for (const Range& function : functions_) {
    if (!text_.contains(function.begin)) continue;
    const u64 end = function.bytes == 0 ? laterBegin : std::min(function.end(), laterBegin);
    for (u64 address = function.begin; address < end;) {
      const Verdict& verdict = verdictOn({pointerTo<char>(address), text_.end() - address});
      ++tallies[&verdict];
      address += verdict.bytes;
    }
    laterBegin = function.begin;
  }
  std::map<std::pair<std::string, std::string>, i64> counts;
  for (const auto& [verdict, count] : tallies) counts[{verdict->opcode, verdict->problem}] += count;
  std::string opcodes;
  for (const auto& [key, count] : counts) {
    JsonObject entry;
    entry.text("opcode", key.first).number("count", count);
    if (!key.second.empty()) entry.text("problem", key.second);
    opcodes.append(opcodes.empty() ? "" : ",").append(entry.finish());
  }
  const auto kernels = std::ranges::count_if(symbols_, &Symbol::isKernel);
  appendReport(
      "audit.jsonl",
      JsonObject().number("kernels", kernels).raw("opcodes", "[" + opcodes + "]").finish());
}

}  // namespace kernelpact::simulator
