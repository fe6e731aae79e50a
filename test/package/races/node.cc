// Stands in for Node: it is not instrumented, and closes descriptors behind the sanitizer's back.
//
//   node ADDON FUNCTION twice|after-sockets
#include <dlfcn.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <string_view>
#include <thread>

namespace {

using Step = void (*)();

// The sanitizer cannot see this file's atomics, so to it the two steps are concurrent.
void runInTurn(Step first, Step second) {
  std::atomic<bool> isDone = false;
  std::thread other([&] {
    first();
    isDone = true;
  });
  while (!isDone) std::this_thread::yield();
  second();
  other.join();
}

void clearSharedBytes() {
  static char bytes[64];
  std::memset(bytes, 0, sizeof bytes);
}

void useSockets() {
  int ends[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  close(ends[1]);
  syscall(SYS_close, ends[0]);
}

}  // namespace

int main(int, char** arguments) {
  // A report before the addon is loaded leaves the sanitizer without the addon's symbols.
  runInTurn(clearSharedBytes, clearSharedBytes);

  void* addon = dlopen(arguments[1], RTLD_NOW);
  const auto step = reinterpret_cast<Step>(dlsym(addon, arguments[2]));
  runInTurn(std::string_view(arguments[3]) == "twice" ? step : useSockets, step);
}
