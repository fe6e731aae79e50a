#include "simulator/gpu/address_space.h"

#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <mutex>

namespace kernelpact::simulator {
namespace {

// Address space that is never touched lies on both sides of each allocation, so that even a wild
// overrun misses the neighbours.
constexpr u64 gapBytes = u64{16} << 20;

struct Regions {
  using Map = std::multimap<u64, std::shared_ptr<Region>>;
  std::mutex mutex;
  Map allocated;
  Map pinned;
};

// Like all state here it is never destroyed, since device threads run until the process ends.
Regions& regions() {
  static auto* const all = new Regions;
  return *all;
}

bool isBetter(const Region& candidate, const Region* best, u64 address) {
  if (best == nullptr) return true;
  const u64 distance = candidate.distanceTo(address);
  if (distance != best->distanceTo(address)) return distance < best->distanceTo(address);
  return candidate.end() > best->end();
}

}  // namespace

Region::Region(Range range, Kind kind, unsigned device)
    : Range(range),
      kind(kind),
      device(device),
      reachedBy(kind == Kind::device ? u32{1} << device : ~u32{0}) {}

Region::~Region() {
  if (kind != Kind::pinned) munmap(pointerTo(begin - gapBytes), bytes + 2 * gapBytes);
}

std::shared_ptr<Region> allocateRegion(u64 bytes, Region::Kind kind, unsigned device) {
  if (bytes > lowBits(47)) return nullptr;
  void* mapped = mmap(nullptr, bytes + 2 * gapBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  // A huge page for each small buffer would waste memory, and so would the gaps in a core dump.
  madvise(mapped, bytes + 2 * gapBytes, bytes < gapBytes ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);
  madvise(mapped, bytes + 2 * gapBytes, MADV_DONTDUMP);
  auto region = std::make_shared<Region>(Range{addressOf(mapped) + gapBytes, bytes}, kind, device);
  const std::lock_guard lock(regions().mutex);
  regions().allocated.emplace(region->begin, region);
  return region;
}

void pinRegion(Range range) {
  const std::lock_guard lock(regions().mutex);
  regions().pinned.emplace(range.begin, std::make_shared<Region>(range, Region::Kind::pinned, 0));
}

bool isPinned(Range range) {
  const std::lock_guard lock(regions().mutex);
  const auto [first, last] = regions().pinned.equal_range(range.begin);
  return std::any_of(first, last,
                     [&](const auto& entry) { return entry.second->bytes == range.bytes; });
}

std::shared_ptr<Region> removeRegion(u64 begin, bool pinned) {
  const std::lock_guard lock(regions().mutex);
  Regions::Map& map = pinned ? regions().pinned : regions().allocated;
  // An unpin does not say which of several ranges at one address it means, so the longest stays.
  auto [shortest, last] = map.equal_range(begin);
  if (shortest == last) return nullptr;
  for (auto other = shortest; other != last; ++other) {
    if (other->second->bytes < shortest->second->bytes) shortest = other;
  }
  return std::move(map.extract(shortest).mapped());
}

std::shared_ptr<Region> nearestRegion(u64 address) {
  std::shared_ptr<Region> best;
  const auto consider = [&](const std::shared_ptr<Region>& region) {
    if (isBetter(*region, best.get(), address)) best = region;
  };
  const std::lock_guard lock(regions().mutex);
  const Regions::Map& allocated = regions().allocated;
  const auto above = allocated.upper_bound(address);
  if (above != allocated.end()) consider(above->second);
  if (above != allocated.begin()) consider(std::prev(above)->second);
  for (const auto& [begin, region] : regions().pinned) consider(region);
  return best;
}

}  // namespace kernelpact::simulator
