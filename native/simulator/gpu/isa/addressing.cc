#include "simulator/gpu/isa/addressing.h"

#include "simulator/gpu/json.h"
#include "simulator/gpu/machine/apertures.h"
#include "simulator/gpu/machine/global_memory.h"
#include "simulator/gpu/settings.h"

namespace kernelpact::simulator {
namespace {

constexpr u32 zeros[2 * maxLanes] = {};

enum RangeRule : unsigned { indexAndOffset, indexOnly, unlessEmpty, raw };

// Turns the addresses of one instruction into places, or into a Fault.
class Locator {
 public:
  Locator(const Wave& wave, unsigned bytes, AccessKind kind)
      : wave_(wave), bytes_(bytes), kind_(kind) {}

  u8* shared(unsigned lane, u32 address) const {
    return within("shared", wave_.shared, wave_.sharedBytes, lane, address);
  }

  u8* scratch(unsigned lane, u32 address) const {
    u8* own = wave_.privateMemory + size_t{lane} * wave_.privateBytes;
    return within("private", own, wave_.privateBytes, lane, address);
  }

  u8* global(unsigned lane, u64 address) {
    if (!allowed_.contains(address, bytes_) || isMisaligned(address)) [[unlikely]] {
      checkGlobal(lane, address);
    }
    return pointerTo(address);
  }

  u8* flat(unsigned lane, u64 address) {
    const u64 aperture = address & ~lowBits(32);
    if (aperture == sharedAperture) return shared(lane, static_cast<u32>(address));
    if (aperture == privateAperture) return scratch(lane, static_cast<u32>(address));
    return global(lane, address);
  }

  // Somewhere harmless that reads as zero.
  u8* dropped(unsigned lane) const {
    alignas(8) thread_local u8 sinks[2][maxLanes][16];
    u8* sink = sinks[kind_ == AccessKind::read][lane];
    std::memset(sink, 0, bytes_);
    return sink;
  }

 private:
  bool isMisaligned(u64 address) const {
    return kind_ == AccessKind::atomic && (address & (bytes_ - 1)) != 0;
  }

  u8* within(const char* space, u8* memory, u32 size, unsigned lane, u32 address) const {
    if (u64{address} + bytes_ > size || isMisaligned(address)) [[unlikely]] {
      rejectLocal(space, size, lane, address);
    }
    return memory + address;
  }

  [[noreturn, gnu::noinline]] void rejectLocal(const char* space, u32 size, unsigned lane,
                                               u32 address) const {
    if (isMisaligned(address)) raise({"fault", "is not aligned"}, space, lane, address);
    raise({"out-of-bounds", format("is outside the %u bytes of %s memory", size, space)}, space,
          lane, address);
  }

  [[gnu::noinline]] void checkGlobal(unsigned lane, u64 address) {
    try {
      allowed_ = wave_.global->check(address, bytes_, kind_);
    } catch (const Fault& fault) {
      raise(fault, "global", lane, address);
    }
    if (isMisaligned(address)) raise({"fault", "is not aligned"}, "global", lane, address);
  }

  [[noreturn]] void raise(Fault fault, const char* space, unsigned lane, u64 address) const {
    constexpr const char* kinds[] = {"read", "write", "atomic"};
    fault.access = {space, kinds[static_cast<int>(kind_)], address, bytes_};
    fault.lane = lane;
    throw std::move(fault);
  }

  const Wave& wave_;
  const unsigned bytes_;
  const AccessKind kind_;
  Range allowed_;
};

// The common case, in loops that vectorise. False if some lane needs a closer look.
bool locateAllShared(const Wave& wave, const u32* offsets, u32 fixed, unsigned bytes,
                     Places& places) {
  if (wave.exec() != wave.allLanes || bytes > wave.sharedBytes) return false;
  const u32 last = wave.sharedBytes - bytes;
  u8* const memory = wave.shared;
  u32 strays = 0;
  forAllLanes(wave.lanes, [&](size_t lane) {
    const u32 address = offsets[lane] + fixed;
    strays |= u32{address > last};
    places[lane] = pointerTo(addressOf(memory) + address);
  });
  return strays == 0;
}

void locateInBuffer(const Addressing& addressing, const Wave& wave, const u32* offsets, u32 fixed,
                    unsigned bytes, Locator& locator, Places& places) {
  const BufferResource resource(wave, addressing.resource);
  const u64 start = resource.base + addressing.base.read(wave);
  if (resource.isSwizzled != resource.addsLane) unsupported("swizzled or per-lane buffers");
  if (resource.isSwizzled) {
    // gfx90a's private memory. Scalar offsets count the bytes of the whole wave.
    forEachLane(wave.exec(), [&](unsigned lane) {
      places[lane] = locator.scratch(lane, start / wave.lanes + offsets[lane] + fixed);
    });
    return;
  }
  const u32* indices = addressing.indexRegister ? wave.v(*addressing.indexRegister) : zeros;
  forEachLane(wave.exec(), [&](unsigned lane) {
    const u32 offset = offsets[lane] + fixed;
    const u64 address = start + u64{indices[lane]} * resource.stride + offset;
    places[lane] = resource.admits(indices[lane], offset, bytes) ? locator.global(lane, address)
                                                                 : locator.dropped(lane);
  });
}

}  // namespace

BufferResource::BufferResource(const Wave& wave, unsigned firstRegister) {
  const u64 low = wave.pair(firstRegister);
  const u64 high = wave.pair(firstRegister + 2);
  const bool isCdna = settings().target->isCdna();
  base = bitField(low, 0, 48);
  stride = bitField(low, 48, 14);
  isSwizzled = isCdna ? bitAt(low, 63) : bitField(low, 62, 2) != 0;
  records = bitField(high, 0, 32);
  addsLane = bitAt(high, 55);
  const RangeRule implied = stride == 0 ? raw : indexOnly;
  rangeRule = isCdna ? implied : static_cast<RangeRule>(bitField(high, 60, 2));
}

bool BufferResource::admits(u32 index, u64 offset, unsigned bytes) const {
  switch (rangeRule) {
    case indexAndOffset:
      return index < records && offset + bytes <= stride;
    case indexOnly:
      return index < records;
    case unlessEmpty:
      return records != 0;
    default:
      return offset + bytes <= records;
  }
}

void Addressing::locate(const Wave& wave, u32 displacement, unsigned bytes, AccessKind kind,
                        Places& places) const {
  const u32* low = offsetRegister ? wave.v(*offsetRegister) : zeros;
  const u32* high = offsetIsWide ? low + wave.lanes : zeros;
  const u64 fixed = fixedOffset + displacement;
  if (space == Space::shared && kind != AccessKind::atomic &&
      locateAllShared(wave, low, fixed, bytes, places)) {
    return;
  }
  Locator locator(wave, bytes, kind);
  const u64 start = base.read(wave) + fixed;
  const auto fill = [&](auto placeOf) {
    forEachLane(wave.exec(), [&](unsigned lane) {
      places[lane] = placeOf(lane, start + (low[lane] | u64{high[lane]} << 32));
    });
  };
  switch (space) {
    case Space::shared:
      return fill([&](unsigned lane, u64 address) { return locator.shared(lane, address); });
    case Space::scratch:
      return fill([&](unsigned lane, u64 address) { return locator.scratch(lane, address); });
    case Space::global:
      return fill([&](unsigned lane, u64 address) { return locator.global(lane, address); });
    case Space::flat:
      return fill([&](unsigned lane, u64 address) { return locator.flat(lane, address); });
    case Space::buffer:
      return locateInBuffer(*this, wave, low, fixed, bytes, locator, places);
  }
}

}  // namespace kernelpact::simulator
