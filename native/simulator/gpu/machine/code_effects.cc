// An atomic load of a flag can be the very same instruction as a plain or a volatile load. What
// tells them apart is the code around it. For example, a compiler reads an address again and again
// only if it is told to. The line tables may also say that an access is atomic.
#include "simulator/gpu/machine/code_effects.h"

#include <algorithm>

#include "simulator/gpu/isa/hazards.h"
#include "simulator/gpu/machine/value_uses.h"
#include "simulator/gpu/settings.h"

namespace kernelpact::simulator {
namespace {

using Kind = Effects::Context::Kind;
using Role = Effects::Role;

constexpr size_t longestPollingLoop = 100;

// The instructions from an address on, up to the first that no polling loop has.
std::vector<Line> quietCodeFrom(const Launch& launch, u64 address) {
  return linesFrom(launch, address, longestPollingLoop, [](const Line& line) {
    constexpr Role loud[] = {Role::store, Role::loadToShared,  Role::barrier,
                             Role::end,   Role::barrierSignal, Role::gridBarrier};
    const bool isLoud = std::ranges::count(loud, line.effects.role) != 0 && !line.spills();
    return isLoud || line.effects.unit == Unit::matrix;
  });
}

// Whether the register is the same in each round: never written, or only moved into from such.
bool isInvariant(std::span<const Line> loop, Register id, unsigned moves = 2) {
  return std::ranges::all_of(loop, [&](const Line& line) {
    if (std::ranges::count(line.effects.writes, id, &Effects::Use::id) == 0) return true;
    const std::string& text = line.instruction->text;
    const bool isMove = text.starts_with("v_mov_b") || text.starts_with("s_mov_b");
    return isMove && moves > 0 && std::ranges::all_of(line.effects.reads, [&](Effects::Use use) {
             return isInvariant(loop, use.id, moves - 1);
           });
  });
}

// Whether two loads are alike but for their registers.
bool isSameLoad(std::string_view one, std::string_view other) {
  const auto offset = [](std::string_view text) {
    return text.substr(std::min(text.find(" offset"), text.size()));
  };
  return opcodeOf(one) == opcodeOf(other) && offset(one) == offset(other);
}

// Whether the loop tests what its load gives, in this round or the next.
bool testsResult(std::span<const Line> loop, const Line& load) {
  std::vector<Line> round(&load + 1, loop.data() + loop.size());
  round.insert(round.end(), loop.data(), &load);
  const ValueUses uses = usesOf(load, round);
  return uses.isTested || uses.isPutAside;
}

// The load is in such a loop, or is its first round, which compilers often put in front of it.
bool polls(const Launch& launch, const Instruction& load, u64 address,
           std::span<const Line> following) {
  for (const Line& branch : following) {
    const i64 distance = branch.effects.branchDistance.value_or(0);
    if (distance >= 0) continue;
    std::vector<Line> loop = quietCodeFrom(launch, branch.end() + distance);
    std::erase_if(loop, [&](const Line& line) { return line.address > branch.address; });
    if (loop.empty() || loop.back().address != branch.address) continue;
    const bool isInside = address >= loop.front().address;
    for (const Line& line : loop) {
      if (isInside ? line.address != address : !isSameLoad(line.instruction->text, load.text)) {
        continue;
      }
      // Unoptimised code keeps the address on its stack, where it cannot be followed.
      if (line.effects.isCoherent && std::ranges::any_of(loop, &Line::spills)) return true;
      const auto stays = [&](Register id) { return isInvariant(loop, id); };
      if (std::ranges::all_of(line.effects.addresses, stays) && testsResult(loop, line))
        return true;
    }
  }
  return false;
}

// Since CDNA3 and RDNA4, atomic stores differ from plain ones, as loads always have.
bool statesScope(const Line& access) { return access.mentions({" sc0", " sc1", " scope:"}); }

// There a volatile access is an atomic one of the whole system, with a wait that no fence explains.
bool looksVolatile(const Line& access, std::span<const Line> after) {
  const bool isOfSystem = access.mentions({" sc0 sc1", "SCOPE_SYS"});
  const auto isWait = [](const Line& line) { return line.effects.role == Role::wait; };
  const auto next = std::ranges::find_if_not(after, isWait);
  const bool isFence = next != after.end() && next->mentions({"s_barrier", "_inv", "_wb"});
  const bool isAwaited = std::any_of(after.begin(), next, [&](const Line& wait) {
    return wait.effects.waitsFor[static_cast<size_t>(access.effects.queue)] == 0;
  });
  return isOfSystem && isAwaited && !isFence;
}

Kind kindOfStore(const Line& store, std::span<const Line> after) {
  return looksVolatile(store, after) ? Kind::likeVolatile : Kind::atomic;
}

// Whether what follows may depend on the store that the load saw.
bool mayAcquire(const Line& load, std::span<const Line> after) {
  const auto invalidates = [](const Line& line) { return line.mentions({"_inv", "_wbinv"}); };
  const ValueUses uses = usesOf(load, after);
  return !uses.isData || uses.isTested || uses.isPutAside ||
         std::ranges::any_of(after, invalidates);
}

// In doubt it is a flag, which is never accused.
Kind kindOfLoad(const Line& load, std::span<const Line> after) {
  if (load.effects.unit == Unit::scalarMemory) return Kind::flag;
  const bool isStreaming = load.mentions({" nt", " slc", "TH_LOAD_NT"});
  if (isStreaming || load.effects.writes.size() > 2) return Kind::plain;
  if (mayAcquire(load, after)) return Kind::flag;
  if (chip().marksVolatile && load.mentions({" dlc"})) return Kind::plain;
  if (!statesScope(load)) return Kind::flag;
  return looksVolatile(load, after) ? Kind::likeVolatile : Kind::atomic;
}

// RDNA's compiler gives all the accesses of a clause the line of the first.
bool isTraced(const Launch& launch, const Line& access) {
  const u64 base = launch.code->base();
  const auto start = launch.code->tracedAtomics().startOfRunAt(access.address - base);
  if (!start) return false;
  const auto isReached = [&](const Line& line) { return line.address >= access.address; };
  const std::vector<Line> before = linesFrom(launch, base + *start, SIZE_MAX, isReached);
  const auto isAlike = [&](const Line& line) { return line.effects.role == access.effects.role; };
  const auto lead = std::find_if_not(before.rbegin(), before.rend(), isAlike);
  return lead == before.rbegin() || lead == before.rend() || !lead->mentions({"s_clause"});
}

// Where the instructions alone suggest a flag, it still acquires.
void refineTraced(Effects::Context& context, const Line& load, std::span<const Line> after) {
  const bool acquires = context.seeds || mayAcquire(load, after) || usesOf(load, after).isAddress;
  context.isTraced = true;
  // The store of a flag may be a volatile one, which on older chips looks plain.
  context.racesWithPlain = !context.polls && !(acquires && load.effects.isCoherent);
  context.kind = acquires || context.kind == Kind::flag ? Kind::flag : Kind::atomic;
}

Effects::Context contextOfLoad(const Launch& launch, const Line& load) {
  const Effects& effects = load.effects;
  // Nothing waits for a wider value than 64 bits, unless it reads past the cache.
  if (effects.writes.size() > 2 && !effects.isCoherent) return {};
  const std::vector<Line> quiet = quietCodeFrom(launch, load.address);
  const std::vector<Line> after = linesAfter(launch, load);
  const auto isNearAtomic = [&](const Line& line) {
    return line.effects.role == Role::atomic &&
           (line.effects.unit == Unit::sharedMemory) == (effects.unit == Unit::sharedMemory);
  };
  const auto compares = [&](const Line& line) {
    return isNearAtomic(line) && line.effects.compares;
  };
  const auto isIdempotent = [&](const Line& line) {
    return isNearAtomic(line) && line.mentions({"min", "max", "_or", "_and", "_swap", "xchg"});
  };

  Effects::Context context;
  // The scalar cache would never see a flag change.
  context.polls =
      effects.unit != Unit::scalarMemory && polls(launch, *load.instruction, load.address, quiet);
  context.seeds = std::ranges::any_of(quiet, compares);
  const auto atomic = std::ranges::find_if(quiet, isIdempotent);
  context.guards = atomic != quiet.end() && usesOf(load, {quiet.begin() + 1, atomic}).isTested;
  if (effects.isCoherent) context.kind = context.seeds ? Kind::flag : kindOfLoad(load, after);
  if (isTraced(launch, load)) refineTraced(context, load, after);
  context.increment = incrementOf(launch, load, after);
  return context;
}

// It looks no further than a branch, so both instructions are sure to run.
std::optional<u32> hazardAfter(const Launch& launch, const Line& line) {
  const DescribedInstruction first{line.instruction->text, line.effects};
  const auto jumps = [](const Line& next) {
    return next.mentions({"branch", "pc_b64", "s_call", "s_endpgm"});
  };
  unsigned passed = 0;
  for (const Line& next : linesFrom(launch, line.end(), mostWaitStatesAfter(first), jumps)) {
    const DescribedInstruction second{next.instruction->text, next.effects};
    if (passed < waitStatesBetween(first, second)) return next.address - launch.code->base();
    passed += waitStatesOf(second, first);
  }
  return std::nullopt;
}

}  // namespace

const Effects& findEffects(const Launch& launch, const Instruction& instruction, u32 codeAddress) {
  const Line line = lineOf(launch, instruction, launch.code->base() + codeAddress);
  auto fresh = std::make_unique<Effects>(line.effects);
  if (fresh->role == Role::load) {
    fresh->context = contextOfLoad(launch, line);
  } else if (fresh->role == Role::store && isTraced(launch, line)) {
    fresh->context.kind = Kind::atomic;
    fresh->context.isTraced = true;
  } else if (fresh->role == Role::store && fresh->unit == Unit::scalarMemory) {
    fresh->context.kind = Kind::atomic;
  } else if (fresh->role == Role::store && fresh->isCoherent) {
    fresh->context.kind = kindOfStore(line, linesAfter(launch, line));
  }
  fresh->hazard = hazardAfter(launch, line);
  const Effects* earlier = nullptr;
  if (!instruction.effects.compare_exchange_strong(earlier, fresh.get())) return *earlier;
  return *fresh.release();
}

}  // namespace kernelpact::simulator
