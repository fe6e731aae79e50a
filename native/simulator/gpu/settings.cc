#include "simulator/gpu/settings.h"

#include <algorithm>
#include <cstdlib>
#include <string>

namespace kernelpact::simulator {
namespace {

constexpr Target targets[] = {
    {"gfx90a", "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-", Generation::cdna2, 0x740f, 104, false},
    {"gfx942", "amdgcn-amd-amdhsa--gfx942:sramecc+:xnack-", Generation::cdna3, 0x74a1, 304, false},
    {"gfx950", "amdgcn-amd-amdhsa--gfx950:sramecc+:xnack-", Generation::cdna3, 0x75a0, 256, false},
    {"gfx1100", "amdgcn-amd-amdhsa--gfx1100", Generation::rdna3, 0x744c, 96, false},
    {"gfx1151", "amdgcn-amd-amdhsa--gfx1151", Generation::rdna3, 0x1586, 40, true},
    {"gfx1201", "amdgcn-amd-amdhsa--gfx1201", Generation::rdna4, 0x7550, 64, false},
};

const char* textSetting(const char* name) {
  return std::getenv((std::string("KERNELPACT_SIMULATOR_") + name).c_str());
}

const Target* findTarget(const char* name) {
  for (const Target& target : targets) {
    if (name != nullptr && std::strcmp(name, target.name) == 0) return &target;
  }
  return nullptr;
}

Settings readSettings() {
  const Target* target = findTarget(textSetting("TARGET"));
  const u64 devices = std::min<u64>(numberSetting("DEVICES", 1), maxDevices);
  const char* folder = textSetting("FOLDER");
  return {
      .target = target,
      .devices = target == nullptr ? 0 : static_cast<unsigned>(devices),
      .memoryBytes = numberSetting("MEMORY", u64{16} << 30),
      .folder = folder == nullptr ? nullptr : strdup(folder),
      .auditsCode = numberSetting("AUDIT", 0) != 0,
  };
}

}  // namespace

u64 numberSetting(const char* name, u64 fallback) {
  const char* text = textSetting(name);
  return text == nullptr ? fallback : std::strtoull(text, nullptr, 10);
}

const Settings& settings() {
  static const Settings read = readSettings();
  return read;
}

}  // namespace kernelpact::simulator
