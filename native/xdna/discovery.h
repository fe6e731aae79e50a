#pragma once

#include <string>
#include <vector>

namespace kernelpact::xdna {

// An NPU that the driver has taken.
struct Location {
  std::string path;
  std::string name;
  std::string target;
  std::string pciAddress;
};

// Empty if the machine has no NPU. Throws, with the reason, if it has one that cannot be used.
std::vector<Location> discover();

// Says why a device node did not open.
[[noreturn]] void failToOpen(const std::string& path, int error);

inline constexpr const char* kFirmwareRemedy =
    "Update the kernel and its NPU firmware (amdnpu, in linux-firmware) together, and reboot.";

}  // namespace kernelpact::xdna
