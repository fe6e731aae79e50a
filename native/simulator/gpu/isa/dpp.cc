#include "simulator/gpu/isa/dpp.h"

#include "simulator/gpu/isa/statement.h"

namespace kernelpact::simulator {
namespace {

constexpr int none = -1;

// A row is 16 lanes. Gives lane `column` of the row of `lane`, if there is such a column.
constexpr int inRow(int lane, int column) {
  return column >= 0 && column < 16 ? (lane & ~15) + column : none;
}

struct Pattern {
  const char* name;
  int (*sourceOf)(int lane, int amount);
};

constexpr Pattern patterns[] = {
    {"row_shl", [](int lane, int by) { return inRow(lane, lane % 16 + by); }},
    {"row_shr", [](int lane, int by) { return inRow(lane, lane % 16 - by); }},
    {"row_ror", [](int lane, int by) { return inRow(lane, (lane - by) & 15); }},
    {"row_mirror", [](int lane, int) { return lane ^ 15; }},
    {"row_half_mirror", [](int lane, int) { return lane ^ 7; }},
    {"row_share", inRow},
    {"row_newbcast", inRow},
    {"row_xmask", [](int lane, int mask) { return lane ^ mask; }},
    {"row_bcast",
     [](int lane, int from) {
       if (from == 15) return (lane & ~15) - 1;
       return lane < 32 ? none : 31;
     }},
    {"wave_shl", [](int lane, int) { return lane == 63 ? none : lane + 1; }},
    {"wave_shr", [](int lane, int) { return lane - 1; }},
    {"wave_rol", [](int lane, int) { return (lane + 1) & 63; }},
    {"wave_ror", [](int lane, int) { return (lane - 1) & 63; }},
};

using Lanes = std::array<i8, maxLanes>;

// The list names a source within each group of as many lanes.
bool takeListed(Statement& statement, const char* name, Lanes& sources) {
  const auto list = statement.take(name);
  if (!list) return false;
  const auto entries = splitList(*list);
  for (size_t lane = 0; lane < maxLanes; ++lane) {
    const size_t position = lane % entries.size();
    sources[lane] = static_cast<i8>(lane - position + parseInteger(entries[position]));
  }
  return true;
}

bool takePattern(Statement& statement, Lanes& sources) {
  for (const Pattern& pattern : patterns) {
    const auto text = statement.take(pattern.name);
    if (!text) continue;
    const int amount = text->empty() ? 0 : static_cast<int>(parseInteger(*text));
    for (int lane = 0; lane < int{maxLanes}; ++lane) {
      sources[lane] = static_cast<i8>(pattern.sourceOf(lane, amount));
    }
    return true;
  }
  return false;
}

}  // namespace

std::optional<Dpp> Dpp::take(Statement& statement) {
  Dpp dpp;
  const bool isDpp8 = takeListed(statement, "dpp8", dpp.sourceLanes_);
  if (!isDpp8 && !takeListed(statement, "quad_perm", dpp.sourceLanes_) &&
      !takePattern(statement, dpp.sourceLanes_)) {
    return std::nullopt;
  }
  // Older disassemblers print the set bit as bound_ctrl:0.
  dpp.readsZeroWithoutSource_ = statement.takeFlag("bound_ctrl") || isDpp8;
  dpp.readsInactiveLanes_ = statement.takeNumber("fi") != 0;
  const i64 rows = statement.takeNumber("row_mask", 0xf);
  const i64 banks = statement.takeNumber("bank_mask", 0xf);
  for (unsigned lane = 0; lane < maxLanes; ++lane) {
    dpp.enabledLanes_ |= u64{bitAt(rows, lane / 16) && bitAt(banks, lane / 4 % 4)} << lane;
  }
  return dpp;
}

u64 Dpp::gather(const Wave& wave, const u32* from, u32* to) const {
  const u64 readable = readsInactiveLanes_ ? wave.allLanes : wave.exec();
  u64 served = 0;
  for (unsigned lane = 0; lane < wave.lanes; ++lane) {
    const bool hasSource = sourceLanes_[lane] >= 0 && bitAt(readable, sourceLanes_[lane]);
    to[lane] = hasSource ? from[sourceLanes_[lane]] : 0;
    served |= u64{hasSource} << lane;
  }
  return readsZeroWithoutSource_ ? enabledLanes_ : enabledLanes_ & served;
}

}  // namespace kernelpact::simulator
