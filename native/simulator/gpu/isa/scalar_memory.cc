// Scalar loads: of arguments, constants, and whatever else is the same for a whole wave.
#include "simulator/gpu/isa/addressing.h"
#include "simulator/gpu/isa/decode.h"
#include "simulator/gpu/isa/statement.h"
#include "simulator/gpu/machine/global_memory.h"

namespace kernelpact::simulator {
namespace {

void loadWidened(Wave& wave, unsigned destination, u64 address, u64 bytes) {
  u64 wanted = 0;
  try {
    wanted = wave.global->checkWidenedRead(address, bytes);
  } catch (Fault& fault) {
    fault.access = {"global", "read", address, bytes};
    throw;
  }
  // Should the program use the surplus after all, it shows as a NaN or a wild number.
  std::memset(&wave.s[destination], 0xff, bytes);
  std::memcpy(&wave.s[destination], pointerTo(address), wanted);
}

}  // namespace

Decoded decodeScalarMemory(Statement& statement) {
  std::string_view size = statement.opcode;
  const bool usesResource = removePrefix(size, "s_buffer_load_");
  if (!usesResource && !removePrefix(size, "s_load_")) return nullptr;
  if (!isOneOf(size, "dword dwordx2 dwordx4 dwordx8 dwordx16 b32 b64 b96 b128 b256 b512")) {
    return nullptr;
  }
  statement.requireOperands(3);
  statement.takeCachePolicy();
  if (statement.operand(0).kind != Operand::Kind::scalar) statement.rejectOperands();
  const unsigned destination = statement.scalarRegister(0);
  const unsigned words = statement.operand(0).count;
  const unsigned base = statement.scalarRegister(1);
  const bool offsetIsRegister = statement.operand(2).kind == Operand::Kind::scalar;
  const ScalarSource variable =
      offsetIsRegister ? ScalarSource(statement, 2, word) : ScalarSource();
  const i64 fixed = statement.takeNumber("offset") + statement.operand(2).integer;

  if (!usesResource) {
    return instructionThat([=](Wave& wave) {
      const u64 address = wave.pair(base) + variable.read(wave) + fixed;
      loadWidened(wave, destination, address & ~u64{3}, u64{4} * words);
    });
  }
  return instructionThat([=](Wave& wave) {
    const BufferResource resource(wave, base);
    const u64 limit = u64{resource.records} * (resource.stride == 0 ? 1 : resource.stride);
    u64 offset = (variable.read(wave) + fixed) & ~u64{3};
    for (unsigned i = 0; i < words; ++i, offset += 4) {
      wave.s[destination + i] = 0;
      if (offset < limit) loadWidened(wave, destination + i, resource.base + offset, 4);
    }
  });
}

}  // namespace kernelpact::simulator
