#include "xdna/packet.h"

namespace kernelpact::xdna {
namespace {

constexpr uint32_t kFirstUnit = 1;
constexpr uint32_t kNoProperties = 0;
// Tells the firmware that the instructions are a transaction stream.
constexpr uint64_t kTransaction = 3;

void appendWide(Packet& packet, uint64_t value) {
  packet.push_back(static_cast<uint32_t>(value));
  packet.push_back(static_cast<uint32_t>(value >> 32));
}

Packet sealed(Packet packet, abi::Opcode opcode) {
  const uint32_t type = opcode == abi::kChain ? 0 : 3;
  const auto payloadWords = static_cast<uint32_t>(packet.size() - 1);
  packet[0] = type << 28 | opcode << 23 | payloadWords << 12 | abi::kNew;
  return packet;
}

}  // namespace

Packet startPacket(abi::Opcode opcode, const Streams& streams, std::span<const uint64_t> buffers) {
  const auto& [main, save, restore] = streams;
  Packet packet{0, kFirstUnit};
  if (opcode == abi::kRawStream) {
    appendWide(packet, kTransaction);
    appendWide(packet, main.address);
    packet.push_back(main.bytes);
    for (const uint64_t address : buffers) appendWide(packet, address);
  } else if (opcode == abi::kControlElf) {
    appendWide(packet, main.address);
    packet.insert(packet.end(), {main.bytes, kNoProperties});
    appendWide(packet, kTransaction);
  } else {
    for (const StreamPlace& stream : {main, save, restore}) appendWide(packet, stream.address);
    packet.insert(packet.end(), {main.bytes, save.bytes, restore.bytes, kNoProperties});
    // For a program that configures the array itself, the driver adds this.
    if (opcode == abi::kPreemptible) appendWide(packet, kTransaction);
  }
  return sealed(std::move(packet), opcode);
}

Packet chainPacket(std::span<const uint32_t> memberHandles) {
  Packet packet{0, static_cast<uint32_t>(memberHandles.size()), 0, 0, 0, 0, 0};
  for (const uint32_t handle : memberHandles) appendWide(packet, handle);
  return sealed(std::move(packet), abi::kChain);
}

}  // namespace kernelpact::xdna
