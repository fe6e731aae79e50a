#include "core/threads.h"

#include <pthread.h>

#include <system_error>

#include "core/failure.h"

namespace kernelpact {

std::thread startThread(const char* name, std::function<void()> body) {
  try {
    return std::thread([name, body = std::move(body)] {
      pthread_setname_np(pthread_self(), name);
      body();
    });
  } catch (const std::system_error& error) {
    throw Failure("out-of-memory", "Could not start a thread: " + error.code().message(),
                  "Raise the limit on processes (ulimit -u, or the container's pids limit), or "
                  "dispose streams and devices that are not needed.");
  }
}

}  // namespace kernelpact
