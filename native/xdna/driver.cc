#include "xdna/driver.h"

#include <fcntl.h>
#include <unistd.h>

#include <system_error>

#include "core/failure.h"
#include "xdna/discovery.h"

namespace kernelpact::xdna {

Driver::Driver(const std::string& path) : descriptor_(open(path.c_str(), O_RDWR | O_CLOEXEC)) {
  if (descriptor_ < 0) failToOpen(path, errno);
}

Driver::~Driver() { close(descriptor_); }

int Driver::control(uint32_t request, void* argument) const {
  while (ioctl(descriptor_, request, argument) != 0) {
    if (errno != EINTR) return errno;
  }
  return 0;
}

std::string Driver::firmwareVersion() const {
  abi::FirmwareVersion version{};
  if (query(version) != 0) return {};
  return std::to_string(version.major) + "." + std::to_string(version.minor) + "." +
         std::to_string(version.patch) + "." + std::to_string(version.build);
}

void check(int error, const char* action) {
  if (error == 0) return;
  const char* code = "driver";
  if (error == ENOMEM) code = "out-of-memory";
  if (error == ENODEV) code = "device-lost";
  throw Failure(code, std::string("The NPU driver could not ") + action + ": " +
                          std::generic_category().message(error));
}

}  // namespace kernelpact::xdna
