#pragma once

#include <string>

#include "xdna/abi.h"

namespace kernelpact::xdna {

// One opening of a device node. Any thread may call it.
class Driver {
 public:
  explicit Driver(const std::string& path);
  ~Driver();
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;

  int descriptor() const { return descriptor_; }

  // Returns errno, or 0.
  template <typename Request>
  int call(Request& request) const {
    static_assert(sizeof request == _IOC_SIZE(Request::kRequest));
    return control(Request::kRequest, &request);
  }

  template <typename Answer>
  int query(Answer& answer) const {
    abi::Query request{Answer::kTopic, sizeof answer, abi::pointerTo(&answer)};
    return call(request);
  }

  // Empty if the driver does not say.
  std::string firmwareVersion() const;

 private:
  int control(uint32_t request, void* argument) const;

  int descriptor_;
};

// Throws unless `error` is 0. `action` completes "The NPU driver could not".
void check(int error, const char* action);

}  // namespace kernelpact::xdna
