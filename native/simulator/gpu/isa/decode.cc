#include "simulator/gpu/isa/decode.h"

#include <dlfcn.h>

#include <mutex>

#include "simulator/gpu/fault.h"
#include "simulator/gpu/isa/statement.h"
#include "simulator/gpu/json.h"
#include "simulator/gpu/settings.h"

namespace kernelpact::simulator {
namespace {

struct Disassembly {
  std::string_view code;
  std::string text;
  u64 bytes = 0;
};

// The disassembler of the comgr that HIP has loaded.
class Comgr {
 public:
  Comgr() {
    void* library = nullptr;
    for (const char* name : {"libamd_comgr.so.2", "libamd_comgr.so.3"}) {
      if (library == nullptr) library = dlopen(name, RTLD_NOW | RTLD_NOLOAD);
    }
    if (library == nullptr) return;
    const auto create =
        reinterpret_cast<Create>(dlsym(library, "amd_comgr_create_disassembly_info"));
    // Without features: they change no encoding, and comgr 2 garbles their names.
    const std::string isa = format("amdgcn-amd-amdhsa--%s", settings().target->name);
    const auto ignoreAddress = [](u64, Disassembly*) {};
    if (create == nullptr || create(isa.c_str(), read, print, ignoreAddress, &info_) != 0) {
      return;
    }
    disassemble_ =
        reinterpret_cast<Disassemble>(dlsym(library, "amd_comgr_disassemble_instruction"));
  }

  void disassemble(Disassembly& job) {
    if (disassemble_ == nullptr) throw Fault("unsupported", "comgr has no disassembler for it");
    const std::lock_guard lock(mutex_);
    if (disassemble_(info_, 0, &job, &job.bytes) != 0) {
      throw Fault("unsupported", "comgr cannot decode this word");
    }
  }

 private:
  static u64 read(u64 offset, char* to, u64 bytes, Disassembly* job) {
    return offset < job->code.size() ? job->code.copy(to, bytes, offset) : 0;
  }

  static void print(const char* text, Disassembly* job) {
    job->text = text + std::strspn(text, " \t");
    job->text.erase(job->text.find_last_not_of(' ') + 1);
  }

  using Create = int (*)(const char*, decltype(&read), decltype(&print),
                         void (*)(u64, Disassembly*), u64*);
  using Disassemble = int (*)(u64, u64, Disassembly*, u64*);

  std::mutex mutex_;
  u64 info_ = 0;
  Disassemble disassemble_ = nullptr;
};

class Unrunnable final : public Instruction {
 public:
  explicit Unrunnable(Fault fault) : fault_(std::move(fault)) {}
  void run(Wave&) const override { throw Fault(fault_); }
  std::string problem() const override { return fault_.reason; }

 private:
  Fault fault_;
};

Decoded interpret(std::string_view text) {
  Statement statement(text);
  for (const auto family :
       {decodeControl, decodeHardwareRegister, decodeScalarAlu, decodeScalarFloat,
        decodeScalarMemory, decodeCrossLane, decodeVectorMemory, decodeMatrix, decodeVectorAlu}) {
    if (Decoded instruction = family(statement)) {
      statement.requireAllModifiersTaken();
      return instruction;
    }
  }
  statement.rejectOpcode();
}

}  // namespace

Decoded decodeFrom(std::span<const DecoderRow> table, Statement& statement) {
  const DecoderRow* row = findRow(table, statement.opcode);
  return row == nullptr ? nullptr : row->decode(statement);
}

Decoded decode(std::string_view code) {
  static auto* const comgr = new Comgr;
  Disassembly job{code, {}, 0};
  Decoded instruction;
  try {
    comgr->disassemble(job);
    instruction = interpret(job.text);
  } catch (const Fault& fault) {
    instruction = std::make_unique<Unrunnable>(fault);
  }
  if (job.text.empty() || job.bytes == 0) {
    u32 word = 0;
    code.copy(reinterpret_cast<char*>(&word), sizeof word);
    job.text = format(".long 0x%08x", word);
    job.bytes = sizeof word;
  }
  instruction->bytes = job.bytes;
  instruction->text = std::move(job.text);
  return instruction;
}

}  // namespace kernelpact::simulator
