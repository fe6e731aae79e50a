#include "simulator/gpu/switches.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

namespace kernelpact::simulator {
namespace {

static_assert(sizeof(Switches) == sizeof(u64) * (4 + 8 * maxDevices));

// Null if there is no folder, as when a process outlives the command that started it.
Switches* mapSwitches() {
  const int file = open(processFile("switches").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (file < 0) return nullptr;
  void* mapped = ftruncate(file, sizeof(Switches)) == 0
                     ? mmap(nullptr, sizeof(Switches), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  close(file);
  if (mapped == MAP_FAILED) return nullptr;
  // A later process may get the same id.
  std::atexit([] { unlink(processFile("switches").c_str()); });
  return static_cast<Switches*>(mapped);
}

Switches* openSwitches() {
  static Switches unshared;
  Switches* opened = mapSwitches();
  if (opened == nullptr) opened = &unshared;
  for (DeviceSwitches& device : opened->devices) {
    device.failAllocation.startUnlessRunning(numberSetting("FAIL_ALLOCATION", 0));
    device.hang.startUnlessRunning(numberSetting("HANG", 0));
    device.fault.startUnlessRunning(numberSetting("FAULT", 0));
  }
  return opened;
}

}  // namespace

bool Countdown::fires() {
  u64 seen = remaining_.load();
  while (seen != 0 && !remaining_.compare_exchange_weak(seen, seen - 1)) {
  }
  return seen == 1;
}

void Countdown::startUnlessRunning(u64 events) {
  u64 off = 0;
  remaining_.compare_exchange_strong(off, events);
}

void DeviceSwitches::waitWhilePaused() const {
  while (paused != 0) usleep(500);
}

u64 DeviceSwitches::freeBytes() const {
  // No cap wraps round to the largest number.
  const u64 capacity = std::min(settings().memoryBytes, memoryCapPlusOne - 1);
  return capacity - std::min(capacity, allocatedBytes.load());
}

Switches& switches() {
  static Switches* const opened = openSwitches();
  return *opened;
}

std::string processFile(const char* extension) {
  if (settings().folder == nullptr) return "";
  return std::string(settings().folder) + "/" + std::to_string(getpid()) + "." + extension;
}

void appendReport(const char* file, const std::string& line) {
  if (settings().folder == nullptr) return;
  const std::string path = std::string(settings().folder) + "/" + file;
  const int report = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  if (report < 0) return;
  // One write, so that the lines of different processes do not mix.
  const std::string text = line + "\n";
  if (write(report, text.data(), text.size()) < 0) std::perror(path.c_str());
  close(report);
}

}  // namespace kernelpact::simulator
