#include "simulator/gpu/checks/races.h"

namespace kernelpact::simulator {
namespace {

using Kind = Effects::Context::Kind;

constexpr size_t mostPutOff = 2048;
constexpr size_t widestStore = 16;

// How many of the lanes from the first on are each so many bytes past the one before.
unsigned lanesInStep(const WaveAccess& access, unsigned first, u64 bytes) {
  const unsigned most = std::countr_one(access.lanes >> first);
  const u64* places = access.places + first;
  if (places[most - 1] == places[0] + (most - 1) * bytes) {
    // Most likely all of them are, which a loop with no exit finds out faster.
    u64 misses = 0;
    for (size_t lane = 1; lane < most; ++lane) misses |= (places[lane] - places[lane - 1]) ^ bytes;
    if (misses == 0) return most;
  }
  unsigned count = 1;
  while (count < most && places[count] == places[count - 1] + bytes) ++count;
  return count;
}

// What a store writes, lane after lane. It is put in the buffer unless the register has it so.
const u8* storedBytes(const WaveAccess& access, unsigned shift, u8* buffer) {
  const size_t bytes = access.bytes;
  if (bytes == 4) return reinterpret_cast<const u8*>(access.data);
  forEachLane(access.lanes, [&](size_t lane) {
    u8* place = buffer + lane * bytes;
    if (bytes == 1) *place = access.data[lane] >> shift;
    if (bytes == 2) storeUnaligned<u16>(place, access.data[lane] >> shift);
    for (size_t word = 0; word < bytes / 4; ++word) {
      storeUnaligned(place + 4 * word, access.data[word * access.stride + lane]);
    }
  });
  return buffer;
}

// Calls `visit(span)` for each page's part of what so many lanes access, one after the other.
template <typename Visit>
void cutAtPages(Stamp first, u64 address, unsigned lanes, unsigned laneBytes, Visit visit) {
  Span span{first, address, 0, static_cast<u8>(laneBytes), 0};
  const u64 end = address + u64{lanes} * laneBytes;
  while (true) {
    span.bytes = std::min(end - span.address, ShadowPage::bytes - span.address % ShadowPage::bytes);
    visit(span);
    span.address += span.bytes;
    if (span.address == end) return;
    const unsigned done = span.address - address;
    span.stamp.lane = first.lane + done / laneBytes;
    span.offset = done % laneBytes;
  }
}

// Calls `visit(span)` for the lanes from the stamp's on that form a pattern, and returns how many.
template <typename Visit>
unsigned takeLanes(const WaveAccess& access, Stamp stamp, u64 address, Visit visit) {
  const unsigned first = stamp.lane;
  const bool hasNext = bitAt(access.lanes >> 1, first);
  const u64 step = hasNext ? access.places[first + 1] - access.places[first] : ~u64{0};
  const bool isRead = access.kind == AccessKind::read;
  if (isRead && step == 0) {
    stamp.flags |= Stamp::isOfManyLanes;
    cutAtPages(stamp, address, 1, access.bytes, visit);
    return lanesInStep(access, first, 0);
  }
  if (isRead && step == 4 && access.bytes > 4 && stamp.data != noRegister) {
    // A window that slides along the lanes, as in a stencil, is a row for each of its words.
    const unsigned lanes = lanesInStep(access, first, 4);
    for (unsigned offset = 0; offset < access.bytes; offset += 4, ++stamp.data) {
      cutAtPages(stamp, address + offset, lanes, 4, visit);
    }
    return lanes;
  }
  const unsigned lanes = step == access.bytes ? lanesInStep(access, first, step) : 1;
  cutAtPages(stamp, address, lanes, access.bytes, visit);
  return lanes;
}

}  // namespace

void Races::begin() {
  shadow_.clearShared();
  conflicts_.begin();
  putOff_.clear();
  seeds_.fill({});
}

void Races::onBarrier() {
  std::erase_if(putOff_, [this](const PutOffRead& read) { return order_.isSettled(read.stamp); });
  if (order_.isAllSettled()) shadow_.clearShared();
}

Stamp Races::stampOf(const WaveAccess& access) const {
  const Effects& effects = *step_.effects;
  const Kind kind = access.space == MemorySpace::global ? effects.context.kind : Kind::plain;
  // A read that leads up to an atomic may be stale, since the atomic has the last word.
  const bool leadsToAtomic = effects.context.seeds || effects.context.guards;
  Stamp stamp = step_.stamp;
  stamp.data = step_.registerAt(access.data);
  if (access.kind != AccessKind::read) stamp.flags |= Stamp::writes;
  if (access.kind == AccessKind::atomic || kind == Kind::atomic || effects.context.isTraced ||
      leadsToAtomic) {
    stamp.flags |= Stamp::isAtomic;
  } else if (kind == Kind::likeVolatile) {
    stamp.flags |= Stamp::isLikeVolatile;
  }
  if (effects.role == Effects::Role::loadToShared && access.kind == AccessKind::write) {
    stamp.flags |= Stamp::isFromGlobal;
  }
  if (effects.exchanges) stamp.flags |= Stamp::isExchange;
  if (effects.transposes) stamp.flags |= Stamp::isOfManyLanes;
  return stamp;
}

// Calls `visit(page, span)` for each span of the access, with the page locked.
template <typename Visit>
[[gnu::flatten]] void Races::forEachSpan(const WaveAccess& access, Stamp stamp, Visit visit) {
  const u64 start = step_.startOf(access.space);
  std::unique_lock<ShadowPage> lock;
  const auto visitPage = [&](const Span& span) {
    if (access.space == MemorySpace::shared) return visit(shadow_.sharedPage(span.address), span);
    ShadowPage& page = shadow_.globalPage(span.address);
    if (lock.mutex() != &page) {
      lock = {};  // Two at once could deadlock.
      lock = std::unique_lock(page);
    }
    visit(page, span);
  };
  for (u64 lanes = access.lanes; lanes != 0;) {
    stamp.lane = std::countr_zero(lanes);
    const u64 address = access.places[stamp.lane] - start;
    lanes &= ~lowBits(stamp.lane + takeLanes(access, stamp, address, visitPage));
  }
}

void Races::check(const WaveAccess& access) {
  access.kind == AccessKind::read ? checkRead(access) : checkWrite(access);
}

void Races::checkRead(const WaveAccess& access) {
  if (step_.effects->context.seeds) {
    auto& seeds = seeds_[step_.waveIndex];
    std::shift_right(seeds.begin(), seeds.end(), 1);
    seeds[0] = access.places[std::countr_zero(access.lanes)];
  }
  if (access.space == MemorySpace::shared) {
    if (order_.areSharedWritesSettled() && putOff_.size() < mostPutOff) {
      putOff_.emplace_back(access, stampOf(access));
      return;
    }
    catchUp();
  }
  conflicts_.beginAccess(access);
  forEachSpan(access, stampOf(access),
              [this](ShadowPage& page, const Span& span) { conflicts_.read(page, span); });
}

void Races::checkWrite(const WaveAccess& access) {
  const Stamp stamp = stampOf(access);
  if (access.space == MemorySpace::shared) {
    catchUp();
    order_.onSharedWrite(step_, stamp.has(Stamp::isFromGlobal));
  }
  u8 buffer[maxLanes * widestStore];
  const u8* stored = storedBytes(access, step_.effects->dataShift, buffer);
  conflicts_.beginAccess(access);
  forEachSpan(access, stamp, [&](ShadowPage& page, const Span& span) {
    conflicts_.write(page, span, stored + size_t{span.stamp.lane} * span.laneBytes + span.offset);
  });
}

void Races::catchUp() {
  for (const auto& [access, stamp] : putOff_) {
    conflicts_.beginAccess(access);
    forEachSpan(access, stamp,
                [this](ShadowPage& page, const Span& span) { conflicts_.remember(page, span); });
  }
  putOff_.clear();
}

bool Races::racesWithNothing(const WaveAccess& atomic, u64 zeros) const {
  const Effects& effects = *step_.effects;
  if (!effects.compares) return !effects.writes.empty() && zeros == atomic.lanes;
  // A compare-and-swap whose first read is not known may take a lock, or follow that read unseen.
  const u64 place = atomic.places[std::countr_zero(atomic.lanes)];
  return std::ranges::count(seeds_[step_.waveIndex], place) == 0;
}

void Races::checkSynchronising(const WaveAccess& access, u64 zeros) {
  Stamp stamp = stampOf(access);
  if (access.kind == AccessKind::read) {
    if (step_.effects->context.racesWithPlain) checkRead(access);
    conflicts_.beginAccess(access);
    forEachSpan(access, stamp,
                [this](ShadowPage& page, const Span& span) { conflicts_.readFlag(page, span); });
    return;
  }
  if (access.space == MemorySpace::shared) {
    catchUp();
    order_.onSharedWrite(step_, false);
  }
  if (racesWithNothing(access, zeros)) stamp.flags |= Stamp::racesWithNothing;
  conflicts_.beginAccess(access);
  forEachSpan(access, stamp,
              [this](ShadowPage& page, const Span& span) { conflicts_.atomic(page, span); });
}

}  // namespace kernelpact::simulator
