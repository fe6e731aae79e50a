// Executables: the loader's side of a HIP module.
#include <cstdio>

#include "simulator/gpu/hsa/abi.h"
#include "simulator/gpu/machine/code_object.h"

namespace kernelpact::simulator {

struct Executable {
  std::vector<std::shared_ptr<CodeObject>> codeObjects;
};

enum class SymbolInfo : u32 {
  type = 0,
  nameLength = 1,
  name = 2,
  variableSize = 9,
  variableIsConstant = 10,
  usesDynamicStack = 15,
  variableAddress = 21,
  kernelObject = 22,
};

HSA_EXPORT Status hsa_code_object_reader_create_from_memory(const char* image, u64 bytes,
                                                            std::string_view** reader) {
  *reader = new std::string_view(image, bytes);
  return Status::success;
}

HSA_EXPORT Status hsa_code_object_reader_destroy(std::string_view* reader) {
  delete reader;
  return Status::success;
}

HSA_EXPORT Status hsa_executable_create_alt(u32, u32, const char*, Executable** executable) {
  *executable = new Executable;
  return Status::success;
}

HSA_EXPORT Status hsa_executable_destroy(Executable* executable) {
  if (executable == nullptr) return Status::invalidArgument;
  for (const auto& code : executable->codeObjects) code->unload();
  delete executable;
  return Status::success;
}

HSA_EXPORT Status hsa_executable_load_agent_code_object(Executable* executable, Agent agent,
                                                        const std::string_view* reader, const char*,
                                                        CodeObject** loaded) {
  try {
    executable->codeObjects.push_back(CodeObject::load(*reader, deviceOf(agent)));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kernelpact simulator: cannot load a code object: %s\n", error.what());
    return Status::invalidCodeObject;
  }
  if (loaded != nullptr) *loaded = executable->codeObjects.back().get();
  return Status::success;
}

HSA_EXPORT Status hsa_executable_get_symbol_by_name(Executable* executable, const char* name,
                                                    const Agent*, const Symbol** found) {
  for (const auto& code : executable->codeObjects) {
    for (const Symbol& symbol : code->symbols()) {
      if (symbol.name != name) continue;
      *found = &symbol;
      return Status::success;
    }
  }
  return Status::invalidSymbolName;
}

HSA_EXPORT Status hsa_executable_iterate_symbols(Executable* executable,
                                                 Status (*visit)(Executable*, const Symbol*, void*),
                                                 void* data) {
  for (const auto& code : executable->codeObjects) {
    for (const Symbol& symbol : code->symbols()) {
      const Status status = visit(executable, &symbol, data);
      if (status != Status::success) return status;
    }
  }
  return Status::success;
}

HSA_EXPORT Status hsa_executable_symbol_get_info(const Symbol* symbol, SymbolInfo attribute,
                                                 void* value) {
  switch (attribute) {
    case SymbolInfo::type:
      return answer<u32>(value, symbol->isKernel() ? 1 : 0);
    case SymbolInfo::nameLength:
      return answer<u32>(value, symbol->name.size());
    case SymbolInfo::name:
      symbol->name.copy(static_cast<char*>(value), symbol->name.size());
      return Status::success;
    case SymbolInfo::variableSize:
      return answer<u32>(value, symbol->bytes);
    case SymbolInfo::variableIsConstant:
      return answer(value, false);
    case SymbolInfo::usesDynamicStack:
      return answer(value, symbol->isKernel() && symbol->descriptor().usesDynamicStack());
    case SymbolInfo::variableAddress:
    case SymbolInfo::kernelObject:
      return answer(value, symbol->begin);
  }
  return unknownAttribute("symbol", static_cast<u32>(attribute));
}

}  // namespace kernelpact::simulator
