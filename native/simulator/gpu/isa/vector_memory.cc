// Loads, stores and atomics of every address space: LDS, global, flat, scratch and buffer.
#include "simulator/gpu/isa/addressing.h"
#include "simulator/gpu/isa/atomics.h"
#include "simulator/gpu/isa/decode.h"
#include "simulator/gpu/isa/statement.h"
#include "simulator/gpu/settings.h"

namespace kernelpact::simulator {
namespace {

using Space = Addressing::Space;

// Moves data between the active lanes' places and the registers that start at `data`.
using Mover = void (*)(const Wave& wave, const Places& places, u32* data);

template <typename Visit>
[[gnu::always_inline]] inline void forActiveLanes(const Wave& wave, Visit visit) {
  if (wave.exec() != wave.allLanes) return forEachLane(wave.exec(), visit);
#pragma GCC unroll 4
  for (size_t lane = 0, lanes = wave.lanes; lane < lanes; ++lane) visit(lane);
}

template <typename T, unsigned count = 1>
void load(const Wave& wave, const Places& places, u32* data) {
  forActiveLanes(wave, [&, stride = size_t{wave.lanes}](size_t lane) {
    const u8* place = places[lane];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      data[i * stride + lane] = static_cast<u32>(loadUnaligned<T>(place + i * sizeof(T)));
    }
  });
}

template <typename T, unsigned count = 1, unsigned shift = 0>
void store(const Wave& wave, const Places& places, u32* data) {
  forActiveLanes(wave, [&, stride = size_t{wave.lanes}](size_t lane) {
    u8* place = places[lane];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; ++i) {
      storeUnaligned(place + i * sizeof(T), static_cast<T>(data[i * stride + lane] >> shift));
    }
  });
}

// With error-corrected registers, as CDNA has, the other half is zeroed.
template <typename T, unsigned shift>
void loadHalf(const Wave& wave, const Places& places, u32* data) {
  const u32 kept = settings().target->isCdna() ? 0 : ~(u32{0xffff} << shift);
  forActiveLanes(wave, [&](size_t lane) {
    const auto value = static_cast<u16>(loadUnaligned<T>(places[lane]));
    data[lane] = (data[lane] & kept) | u32{value} << shift;
  });
}

struct Transfer {
  const char* names;
  unsigned bytes;
  Mover move;
};

constexpr Transfer loads[] = {
    {"dword b32", 4, load<u32>},
    {"dwordx2 b64", 8, load<u32, 2>},
    {"dwordx3 b96", 12, load<u32, 3>},
    {"dwordx4 b128", 16, load<u32, 4>},
    {"ubyte u8", 1, load<u8>},
    {"sbyte i8", 1, load<i8>},
    {"ushort u16", 2, load<u16>},
    {"sshort i16", 2, load<i16>},
    {"ubyte_d16 d16_u8 u8_d16", 1, loadHalf<u8, 0>},
    {"sbyte_d16 d16_i8 i8_d16", 1, loadHalf<i8, 0>},
    {"short_d16 d16_b16 u16_d16", 2, loadHalf<u16, 0>},
    {"ubyte_d16_hi d16_hi_u8 u8_d16_hi", 1, loadHalf<u8, 16>},
    {"sbyte_d16_hi d16_hi_i8 i8_d16_hi", 1, loadHalf<i8, 16>},
    {"short_d16_hi d16_hi_b16 u16_d16_hi", 2, loadHalf<u16, 16>},
};

constexpr Transfer stores[] = {
    {"dword b32", 4, store<u32>},
    {"dwordx2 b64", 8, store<u32, 2>},
    {"dwordx3 b96", 12, store<u32, 3>},
    {"dwordx4 b128", 16, store<u32, 4>},
    {"byte b8", 1, store<u8>},
    {"short b16", 2, store<u16>},
    {"byte_d16_hi d16_hi_b8 b8_d16_hi", 1, store<u8, 1, 16>},
    {"short_d16_hi d16_hi_b16 b16_d16_hi", 2, store<u16, 1, 16>},
};

// One access of each lane. Two-address LDS instructions make two, and buffers one for each word.
struct Part {
  u32 displacement;
  unsigned data;
};

constexpr unsigned maxParts = 4;

Decoded transfer(const Addressing& addressing, AccessKind kind, const Transfer& shape,
                 std::vector<Part> parts) {
  return instructionThat([addressing, kind, shape, parts = std::move(parts)](Wave& wave) {
    // A load may overwrite its own address, so all parts are located first.
    alignas(64) Places places[maxParts];
    for (size_t i = 0; i < parts.size(); ++i) {
      addressing.locate(wave, parts[i].displacement, shape.bytes, kind, places[i]);
    }
    for (size_t i = 0; i < parts.size(); ++i) shape.move(wave, places[i], wave.v(parts[i].data));
  });
}

struct AtomicRegisters {
  unsigned value;
  unsigned second;
  std::optional<unsigned> result;
};

Decoded atomic(const Addressing& addressing, const AtomicOperation& operation,
               AtomicRegisters registers) {
  return instructionThat([=](Wave& wave) {
    Places places;
    addressing.locate(wave, 0, operation.bytes, AccessKind::atomic, places);
    const bool isWide = operation.bytes == 8;
    forEachLane(wave.exec(), [&](unsigned lane) {
      const auto read = [&](unsigned index) {
        return wave.v(index)[lane] | (isWide ? u64{wave.v(index + 1)[lane]} << 32 : 0);
      };
      const u64 second = operation.takesSecondValue ? read(registers.second) : 0;
      const u64 old = operation.apply(places[lane], read(registers.value), second);
      if (!registers.result) return;
      wave.v(*registers.result)[lane] = static_cast<u32>(old);
      if (isWide) wave.v(*registers.result + 1)[lane] = old >> 32;
    });
  });
}

const Transfer* findTransfer(AccessKind kind, std::string_view name) {
  return kind == AccessKind::read ? findRow(loads, name) : findRow(stores, name);
}

Addressing sharedAddressing(Statement& statement, size_t position) {
  Addressing addressing;
  addressing.offsetRegister = statement.vectorRegister(position);
  addressing.fixedOffset = statement.takeNumber("offset");
  return addressing;
}

Decoded decodeSharedAtomic(Statement& statement, std::string name) {
  const size_t marker = name.find("_rtn");
  const bool returns = marker != name.npos;
  const AtomicOperation* operation = findAtomic(returns ? name.erase(marker, 4) : name);
  if (operation == nullptr) return nullptr;
  const size_t address = returns ? 1 : 0;
  AtomicRegisters registers{statement.vectorRegister(address + 1), 0, {}};
  if (operation->takesSecondValue) registers.second = statement.vectorRegister(address + 2);
  if (returns) registers.result = statement.vectorRegister(0);
  return atomic(sharedAddressing(statement, address), *operation, registers);
}

Decoded decodeShared(Statement& statement, std::string_view name) {
  const bool isLoad = removePrefix(name, "read") || removePrefix(name, "load");
  if (!isLoad && (name.starts_with("storexchg") ||
                  !(removePrefix(name, "write") || removePrefix(name, "store")))) {
    return decodeSharedAtomic(statement, std::string(name));
  }
  const bool isPair = removePrefix(name, "2") || removePrefix(name, "_2addr");
  const u32 stride = removePrefix(name, "st64") || removePrefix(name, "_stride64") ? 64 : 1;
  const AccessKind kind = isLoad ? AccessKind::read : AccessKind::write;
  const Transfer* shape = removePrefix(name, "_") ? findTransfer(kind, name) : nullptr;
  if (shape == nullptr) return nullptr;

  std::vector<Part> parts = {{0, statement.vectorRegister(isLoad ? 0 : 1)}};
  if (isPair) {
    parts.push_back({0, isLoad ? parts[0].data + shape->bytes / 4 : statement.vectorRegister(2)});
    parts[0].displacement = statement.takeNumber("offset0") * stride * shape->bytes;
    parts[1].displacement = statement.takeNumber("offset1") * stride * shape->bytes;
  }
  return transfer(sharedAddressing(statement, isLoad ? 1 : 0), kind, *shape, parts);
}

// Where the operands are, which depends on the space and on whether a value comes back.
struct Layout {
  size_t address;
  size_t data;
  bool returns;
};

Layout layoutOf(Statement& statement, Space space, AccessKind kind) {
  if (space == Space::buffer) {
    const bool returns = statement.takeFlag("glc") || statement.takeFlag("sc0") ||
                         statement.take("th").value_or("").ends_with("_RETURN");
    return {1, 0, returns};
  }
  if (kind == AccessKind::read) return {1, 0, true};
  const bool returns = statement.operands.size() == (space == Space::flat ? 3 : 4);
  return returns ? Layout{1, 2, true} : Layout{0, 1, false};
}

Addressing addressingOf(Statement& statement, Space space, size_t position) {
  Addressing addressing;
  addressing.space = space;
  addressing.fixedOffset = statement.takeNumber("offset");
  if (space != Space::flat) {
    addressing.base = ScalarSource(statement, statement.operands.size() - 1,
                                   space == Space::global ? doubleWord : word);
  }
  if (space == Space::buffer) {
    statement.requireOperands(4);
    addressing.resource = statement.scalarRegister(2);
    const bool isIndexed = statement.takeFlag("idxen");
    if (isIndexed) addressing.indexRegister = statement.vectorRegister(position);
    if (statement.takeFlag("offen")) {
      addressing.offsetRegister = statement.vectorRegister(position) + (isIndexed ? 1 : 0);
    }
  } else if (statement.operand(position).kind != Operand::Kind::none) {
    addressing.offsetRegister = statement.vectorRegister(position);
    addressing.offsetIsWide = statement.operand(position).count == 2;
  }
  return addressing;
}

Decoded decodeAccess(Statement& statement, Space space, AccessKind kind, std::string_view name) {
  const bool isAtomic = kind == AccessKind::atomic;
  const AtomicOperation* operation = isAtomic ? findAtomic(name) : nullptr;
  const Transfer* shape = isAtomic ? nullptr : findTransfer(kind, name);
  if (operation == nullptr && shape == nullptr) return nullptr;
  const Layout layout = layoutOf(statement, space, kind);
  const Addressing addressing = addressingOf(statement, space, layout.address);
  const unsigned data = statement.vectorRegister(layout.data);
  statement.takeCachePolicy();

  if (operation != nullptr) {
    AtomicRegisters registers{data, data + operation->bytes / 4, {}};
    if (layout.returns) registers.result = statement.vectorRegister(0);
    return atomic(addressing, *operation, registers);
  }
  if (space != Space::buffer || shape->bytes <= 4) {
    return transfer(addressing, kind, *shape, {{0, data}});
  }
  // A buffer's range is checked word by word.
  std::vector<Part> words;
  for (unsigned i = 0; i < shape->bytes / 4; ++i) words.push_back({4 * i, data + i});
  return transfer(addressing, kind, *findTransfer(kind, "b32"), words);
}

}  // namespace

Decoded decodeVectorMemory(Statement& statement) {
  constexpr std::pair<const char*, Space> spaces[] = {{"global_", Space::global},
                                                      {"flat_", Space::flat},
                                                      {"scratch_", Space::scratch},
                                                      {"buffer_", Space::buffer}};
  constexpr std::pair<const char*, AccessKind> kinds[] = {
      {"load_", AccessKind::read}, {"store_", AccessKind::write}, {"atomic_", AccessKind::atomic}};

  std::string_view name = statement.opcode;
  if (removePrefix(name, "ds_")) return decodeShared(statement, name);
  for (const auto& [spacePrefix, space] : spaces) {
    if (!removePrefix(name, spacePrefix)) continue;
    for (const auto& [kindPrefix, kind] : kinds) {
      if (removePrefix(name, kindPrefix)) return decodeAccess(statement, space, kind, name);
    }
  }
  return nullptr;
}

}  // namespace kernelpact::simulator
