#include "hip/rtc.h"

#include <dlfcn.h>

#include <cstring>
#include <memory>

#include "core/failure.h"
#include "core/shared_library.h"

namespace kernelpact::hip {
namespace {

struct Program;
using Status = int;
constexpr Status kSuccess = 0;

struct RtcTable {
  RtcTable(RtcVendor vendor, const std::string& path) {
    const SharedLibrary library(path);
    const bool isAmd = vendor == RtcVendor::kAmd;
    const auto bind = [&](auto& function, const char* name) {
      library.bind(function, (std::string(isAmd ? "hiprtc" : "nvrtc") + name).c_str());
    };
    bind(getErrorString, "GetErrorString");
    bind(createProgram, "CreateProgram");
    bind(destroyProgram, "DestroyProgram");
    bind(addNameExpression, "AddNameExpression");
    bind(compileProgram, "CompileProgram");
    bind(getLogSize, "GetProgramLogSize");
    bind(getLog, "GetProgramLog");
    bind(getImageSize, isAmd ? "GetCodeSize" : "GetCUBINSize");
    bind(getImage, isAmd ? "GetCode" : "GetCUBIN");
    bind(getLoweredName, "GetLoweredName");
  }

  void check(Status status) const {
    if (status != kSuccess) throw Failure("compile-failed", getErrorString(status));
  }

  const char* (*getErrorString)(Status) = nullptr;
  Status (*createProgram)(Program**, const char* source, const char* name, int headerCount,
                          const char* const* headers, const char* const* headerNames) = nullptr;
  Status (*destroyProgram)(Program**) = nullptr;
  Status (*addNameExpression)(Program*, const char*) = nullptr;
  Status (*compileProgram)(Program*, int optionCount, const char* const* options) = nullptr;
  Status (*getLogSize)(Program*, size_t*) = nullptr;
  Status (*getLog)(Program*, char*) = nullptr;
  Status (*getImageSize)(Program*, size_t*) = nullptr;
  Status (*getImage)(Program*, char*) = nullptr;
  Status (*getLoweredName)(Program*, const char* expression, const char** symbol) = nullptr;
};

std::string readLog(const RtcTable& rtc, Program* program) {
  size_t size = 0;
  rtc.check(rtc.getLogSize(program, &size));
  // NVRTC counts a final NUL and hiprtc does not.
  std::string log(size + 1, '\0');
  if (size > 0) rtc.check(rtc.getLog(program, log.data()));
  log.resize(std::strlen(log.c_str()));
  return log;
}

}  // namespace

std::string locateRtc(RtcVendor vendor, const std::string& library) {
  const RtcTable rtc(vendor, library);
  Dl_info info{};
  const bool isKnown = dladdr(reinterpret_cast<void*>(rtc.compileProgram), &info) != 0;
  return isKnown ? info.dli_fname : library;
}

RtcResult compileWithRtc(RtcVendor vendor, const std::string& library, const RtcRequest& request) {
  const RtcTable rtc(vendor, library);
  Program* program = nullptr;
  rtc.check(
      rtc.createProgram(&program, request.source.c_str(), "kernelpact-unit", 0, nullptr, nullptr));
  const std::unique_ptr<Program*, Status (*)(Program**)> owner(&program, rtc.destroyProgram);

  for (const std::string& expression : request.nameExpressions) {
    rtc.check(rtc.addNameExpression(program, expression.c_str()));
  }
  std::vector<const char*> options;
  options.reserve(request.options.size());
  for (const std::string& option : request.options) options.push_back(option.c_str());
  const Status status =
      rtc.compileProgram(program, static_cast<int>(options.size()), options.data());

  RtcResult result;
  result.log = readLog(rtc, program);
  if (status != kSuccess) {
    result.failure = rtc.getErrorString(status);
    return result;
  }

  size_t size = 0;
  rtc.check(rtc.getImageSize(program, &size));
  result.image.resize(size);
  if (size > 0) rtc.check(rtc.getImage(program, result.image.data()));
  for (const std::string& expression : request.nameExpressions) {
    const char* symbol = nullptr;
    const bool isFound = rtc.getLoweredName(program, expression.c_str(), &symbol) == kSuccess;
    result.symbols.emplace_back(isFound && symbol != nullptr ? symbol : "");
  }
  return result;
}

}  // namespace kernelpact::hip
