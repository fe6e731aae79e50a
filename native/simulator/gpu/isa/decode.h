// Machine code becomes text (comgr), text becomes a Statement, and the family that knows the opcode
// turns the Statement into an Instruction.
#pragma once

#include <span>
#include <string_view>

#include "simulator/gpu/isa/instruction.h"

namespace kernelpact::simulator {

class Statement;

// Decodes the first instruction. One that cannot run stops the kernel only if it is reached.
Decoded decode(std::string_view code);

struct DecoderRow {
  const char* names;
  Decoded (*decode)(Statement&);
};

// Null if no row names the opcode.
Decoded decodeFrom(std::span<const DecoderRow> table, Statement& statement);

// Each family returns null for an opcode that is not its own, and throws a Fault for a form of its
// own that it cannot run.
Decoded decodeControl(Statement& statement);
Decoded decodeHardwareRegister(Statement& statement);
Decoded decodeScalarAlu(Statement& statement);
Decoded decodeScalarFloat(Statement& statement);
Decoded decodeScalarMemory(Statement& statement);
Decoded decodeCrossLane(Statement& statement);
Decoded decodeVectorMemory(Statement& statement);
Decoded decodeMatrix(Statement& statement);
Decoded decodeVectorAlu(Statement& statement);

}  // namespace kernelpact::simulator
