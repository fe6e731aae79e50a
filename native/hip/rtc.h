#pragma once

// hiprtc and NVRTC, whose interfaces differ only in their names. Bad options make them end the
// process, so only the compiler's child process may call this.

#include <string>
#include <vector>

namespace kernelpact::hip {

enum class RtcVendor { kAmd, kNvidia };

struct RtcRequest {
  std::string source;
  std::vector<std::string> options;
  // C++ expressions that name kernels. Naming a template's instance makes the compiler emit it.
  std::vector<std::string> nameExpressions;
};

struct RtcResult {
  // Empty on success; otherwise the library's name for its status.
  std::string failure;
  std::string log;
  std::vector<char> image;
  // The symbol of each name expression.
  std::vector<std::string> symbols;
};

// The file that the loader chooses for `library`. Throws a `no-runtime` Failure.
std::string locateRtc(RtcVendor vendor, const std::string& library);

// Blocks until the compile ends.
RtcResult compileWithRtc(RtcVendor vendor, const std::string& library, const RtcRequest& request);

}  // namespace kernelpact::hip
