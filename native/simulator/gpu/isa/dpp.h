#pragma once

#include <array>
#include <optional>

#include "simulator/gpu/machine/wave.h"

namespace kernelpact::simulator {

class Statement;

// Data-parallel primitives: each lane takes its first source from another lane.
class Dpp {
 public:
  // Empty if the statement has no DPP modifiers.
  static std::optional<Dpp> take(Statement& statement);

  // Fills `to`, and returns the lanes that may write their result.
  u64 gather(const Wave& wave, const u32* from, u32* to) const;

 private:
  std::array<i8, maxLanes> sourceLanes_{};  // Negative where there is none.
  u64 enabledLanes_ = 0;
  bool readsZeroWithoutSource_ = false;
  bool readsInactiveLanes_ = false;
};

}  // namespace kernelpact::simulator
