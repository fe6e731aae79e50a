#pragma once

// A spy counts the calls that the addon makes, and fails those that a test picks. Its state is a
// file with one line for each function, which spy.js reads and writes.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

struct Line {
  char name[40];
  std::atomic<int64_t> calls;
  // Counts down; the call that takes it to zero fails.
  std::atomic<int64_t> failIn;
  std::atomic<int64_t> status;

  bool failsThisCall() {
    ++calls;
    return failIn > 0 && --failIn == 0;
  }
};

// For static initialisers, which run one at a time.
static Line& lineOf(const char* name) {
  constexpr size_t kFileBytes = 8192;
  // Not through the C library, since mmap is spied on.
  static auto* const lines =
      reinterpret_cast<Line*>(syscall(SYS_mmap, nullptr, kFileBytes, PROT_READ | PROT_WRITE,
                                      MAP_SHARED, open(getenv("SPY_FILE"), O_RDWR), 0));
  Line* line = lines;
  while (line->name[0] != 0 && std::strcmp(line->name, name) != 0) ++line;
  std::strcpy(line->name, name);
  return *line;
}
