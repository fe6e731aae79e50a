#include "xdna/discovery.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <system_error>

#include "core/diagnosis.h"
#include "core/failure.h"

namespace kernelpact::xdna {
namespace {

struct Model {
  const char* device;
  const char* revision;
  const char* target;
  const char* name;
};

constexpr std::array kModels{
    Model{"0x1502", "0x00", "npu1", "Ryzen AI NPU (Phoenix, Hawk Point)"},
    Model{"0x17f0", "0x10", "npu4", "Ryzen AI NPU (Strix)"},
    Model{"0x17f0", "0x11", "npu5", "Ryzen AI NPU (Strix Halo)"},
    Model{"0x17f0", "0x20", "npu6", "Ryzen AI NPU (Krackan)"},
};

constexpr const char* kAmd = "0x1022";

constexpr const char* kIommuRemedy =
    "Enable the IOMMU in the firmware setup, remove amd_iommu=off and iommu=off from the kernel's "
    "command line, and reboot. The GPU works either way.";

// Empty if the file is missing.
std::string textOf(const std::string& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  std::string text(4096, '\0');
  text.resize(std::max<ssize_t>(read(file, text.data(), text.size()), 0));
  close(file);
  if (text.ends_with('\n')) text.pop_back();
  return text;
}

std::vector<std::string> namesIn(const std::string& path) {
  std::vector<std::string> names;
  DIR* folder = opendir(path.c_str());
  if (folder == nullptr) return names;
  while (const dirent* entry = readdir(folder)) {
    if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
  }
  closedir(folder);
  std::sort(names.begin(), names.end());
  return names;
}

// Null for any other PCI device. Other vendors use /dev/accel too.
const Model* modelAt(const std::string& folder) {
  if (textOf(folder + "/vendor") != kAmd) return nullptr;
  const std::string device = textOf(folder + "/device");
  const std::string revision = textOf(folder + "/revision");
  for (const Model& model : kModels) {
    if (device == model.device && revision == model.revision) return &model;
  }
  return nullptr;
}

std::string pciAddressOf(const std::string& folder) {
  constexpr std::string_view kKey = "PCI_SLOT_NAME=";
  const std::string text = textOf(folder + "/uevent");
  const size_t found = text.find(kKey);
  if (found == std::string::npos) return {};
  const size_t start = found + kKey.size();
  return text.substr(start, text.find('\n', start) - start);
}

[[noreturn]] void explainUnbound(const Model& model, const std::string& folder) {
  const std::string npu = std::string("This machine has a ") + model.name;
  if (namesIn("/sys/module/amdxdna").empty()) {
    throw Diagnosis("no-runtime", "no-driver", npu + ", but the amdxdna driver is not loaded.",
                    "Use Linux 6.14 or later, and run `sudo modprobe amdxdna`.");
  }
  if (namesIn(folder + "/iommu_group").empty()) {
    throw Diagnosis("no-device", "no-iommu", npu + ", but the IOMMU that its driver needs is off.",
                    kIommuRemedy);
  }
  throw Diagnosis("no-device", "driver-failed",
                  npu +
                      ", but the amdxdna driver did not start it: its firmware may be missing or "
                      "too old, or this is a virtual machine, where the driver does not run. "
                      "`sudo dmesg | grep amdxdna` has the reason.",
                  kFirmwareRemedy);
}

}  // namespace

std::vector<Location> discover() {
  std::vector<Location> found;
  std::string unknown;
  for (const std::string& node : namesIn("/sys/class/accel")) {
    const std::string folder = "/sys/class/accel/" + node + "/device";
    // The newer devices, whose queues are in user memory, state a type other than 0.
    const std::string type = textOf(folder + "/device_type");
    const Model* model = modelAt(folder);
    if (model != nullptr && (type.empty() || type == "0")) {
      found.push_back({"/dev/accel/" + node, model->name, model->target, pciAddressOf(folder)});
    } else if (textOf(folder + "/vendor") == kAmd) {
      unknown = textOf(folder + "/device") + ", revision " + textOf(folder + "/revision");
    }
  }
  if (!found.empty()) return found;
  if (!unknown.empty()) {
    throw Failure("no-device", "The NPU (PCI device " + unknown + ") is of an unsupported kind.");
  }
  for (const std::string& address : namesIn("/sys/bus/pci/devices")) {
    const std::string folder = "/sys/bus/pci/devices/" + address;
    if (const Model* model = modelAt(folder)) explainUnbound(*model, folder);
  }
  return found;
}

void failToOpen(const std::string& path, int error) {
  const std::string what = "Cannot open " + path + ": " + std::generic_category().message(error);
  switch (error) {
    case EACCES:
      throw Diagnosis("no-device", "no-permission", what + ".",
                      "Join the group that owns it, usually with `sudo usermod -aG render $USER`, "
                      "and log in again. A container needs that group too.");
    case ENOENT:
    case EPERM:  // A device cgroup's answer for a node that was mounted but not granted.
      throw Diagnosis("no-device", "node-missing", what + ".",
                      "In a container, pass it in with --device.");
    case EINVAL:
    case ENODEV:
      throw Diagnosis("no-device", "no-iommu",
                      what + ". The IOMMU gave the NPU no access to this process.", kIommuRemedy);
    default:
      throw Failure("driver", what + ".");
  }
}

}  // namespace kernelpact::xdna
