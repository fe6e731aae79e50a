#pragma once

#include "simulator/gpu/checks/conflicts.h"

namespace kernelpact::simulator {

// The rule `race`, for one block at a time. It tells what kind each access is, and takes it to the
// shadow in spans.
class Races {
 public:
  Races(GlobalShadow& global, u32 sharedBytes, ReleaseGraph& graph, BlockOrder& order,
        BlockFindings& findings, const Step& step)
      : shadow_(global, sharedBytes),
        conflicts_(shadow_, graph, order, findings, step),
        order_(order),
        step_(step) {}

  void begin();

  // Whether the access is one with which waves wait for each other. Such a one is checked after it
  // is made, and others before, so that a release is on record before its value can be seen.
  static bool synchronises(const Effects& effects, MemorySpace space) {
    if (effects.role == Effects::Role::atomic || effects.context.polls) return true;
    // Volatile accesses to shared memory look like flags too, and often stand in for a barrier.
    return effects.context.kind == Effects::Context::Kind::flag &&
           (space == MemorySpace::global || effects.context.isTraced);
  }

  void check(const WaveAccess& access);
  void onBarrier();

  // `zeros` are the lanes whose operand was zero: an atomic that adds it is a way to read.
  void checkSynchronising(const WaveAccess& access, u64 zeros);

 private:
  struct PutOffRead {
    PutOffRead(const WaveAccess& access, Stamp stamp) : access(access), stamp(stamp) {}

    WaveAccess access;
    Stamp stamp;
  };

  Stamp stampOf(const WaveAccess& access) const;
  template <typename Visit>
  void forEachSpan(const WaveAccess& access, Stamp stamp, Visit visit);

  void checkRead(const WaveAccess& access);
  void checkWrite(const WaveAccess& access);
  bool racesWithNothing(const WaveAccess& atomic, u64 zeros) const;
  void catchUp();

  Shadow shadow_;
  Conflicts conflicts_;
  BlockOrder& order_;
  const Step& step_;
  // While nothing writes shared memory between two barriers, its reads cannot race. They wait here,
  // and reach the shadow only if a write comes after all.
  std::vector<PutOffRead> putOff_;
  std::array<std::array<u64, 4>, 1 << waveIndexBits> seeds_;  // Where each wave's last few read.
};

}  // namespace kernelpact::simulator
