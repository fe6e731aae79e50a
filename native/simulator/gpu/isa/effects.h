// What an instruction does beside computing: the registers that it reads and writes, its unit and
// its wait counter. It is read off the instruction's text, and only for the checks and counters.
#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "simulator/gpu/machine/wave.h"

namespace kernelpact::simulator {

using Words = std::initializer_list<const char*>;

inline bool containsAny(std::string_view text, Words parts) {
  return std::ranges::any_of(parts, [text](auto part) { return text.find(part) != text.npos; });
}

inline std::string_view opcodeOf(std::string_view text) { return text.substr(0, text.find(' ')); }

// Both files in one numbering: the scalar registers, and then the vector ones.
using Register = u16;
constexpr Register firstVectorRegister = sreg::count;
constexpr Register registerCount = firstVectorRegister + vectorRegisterCount;
constexpr Register noRegister = registerCount;

inline bool isVectorRegister(Register id) { return id >= firstVectorRegister; }

enum class Unit : u8 { scalar, vector, matrix, scalarMemory, vectorMemory, sharedMemory, control };

// Operations of one queue finish in order, but for the scalar ones. Before RDNA, stores are in the
// queue of the loads. Before RDNA4, the last two share a counter.
enum class Queue : u8 { loads, stores, shared, scalar, none };
constexpr unsigned queueCount = 4;

struct Effects {
  enum class Role : u8 {
    other,
    load,
    store,
    atomic,
    loadToShared,
    wait,
    writeBack,
    barrier,
    barrierSignal,
    barrierWait,
    gridBarrier,
    end,
    comparison,
    extremum,  // min, max and median
    clock,     // Its result differs from one run to the next.
  };

  // A select reads each of its sources only in the lanes that take it.
  enum class Lanes : u8 { active, whereSet, whereClear, all };

  // Of a register's 32 bits. The two can wait for different loads.
  enum class Halves : u8 { both, low, high };

  struct Use {
    Register id;
    Lanes lanes;
    Halves halves = Halves::both;
  };

  Unit unit = Unit::control;
  Queue queue = Queue::none;
  Role role = Role::other;
  std::vector<Use> reads;  // With a destination that is written only in part.
  std::vector<Use> writes;
  bool readsDestination = false;  // Then that is the last of the reads.
  Register selectMask = sreg::vcc;
  bool isIndexed = false;  // Then m0 decides which registers it means.
  // For a comparison or an extremum, the bits of each source that count. None if they vary.
  u32 sourceBits = 0;

  // For a wait: how many operations of each queue may still be under way.
  std::array<std::optional<u8>, queueCount> waitsFor;

  // For an access to memory.
  std::vector<Register> addresses;
  u8 dataShift = 0;         // A store may take the upper half of its register.
  bool loadsHalf = false;   // It leaves the other half of its register.
  bool transposes = false;  // A lane gets what other lanes have read.
  bool isFlat = false;      // Then its address decides its queue.
  bool isCoherent = false;  // It passes the nearest cache, as atomic and volatile accesses do.
  bool exchanges = false;   // An atomic swap
  bool compares = false;    // An atomic compare-and-swap
  bool addsFloats = false;  // An atomic that is for data, and never for a flag

  // For a branch to a fixed place, in bytes from the next instruction.
  std::optional<i64> branchDistance;

  // What the code around a load or a store says about it; see machine/code_effects.cc.
  struct Context {
    // What an access is taken for. In shared memory it counts only if `isTraced`.
    enum class Kind : u8 { plain, likeVolatile, atomic, flag };

    // The load's value is stored again, after the same was added to it in every lane.
    struct Increment {
      u32 storeAddress;
      bool isByConstant;
    };

    Kind kind = Kind::plain;
    bool isTraced = false;        // The source says that it is atomic.
    bool racesWithPlain = false;  // A flag whose store must be atomic too
    bool polls = false;           // A load that waits in a loop for its value to change
    bool seeds = false;           // A load that a compare-and-swap soon follows
    bool guards = false;          // A load that decides whether an atomic is worth making
    std::optional<Increment> increment;
  };
  Context context;

  // The address of an instruction that follows it too closely; see hazards.h.
  std::optional<u32> hazard;
};

// For an instruction that can run, in waves of that size. It leaves `context` and `hazard` unset.
Effects describeEffects(std::string_view text, unsigned lanes);

}  // namespace kernelpact::simulator
