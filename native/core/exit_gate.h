#pragma once

// A driver call made while the driver's static destructors run crashes or spins. So our own
// threads call drivers only inside the gate, which closes before those destructors start. If a
// driver will not come to rest, the process ends with its status but without them.

#include <chrono>
#include <functional>

namespace kernelpact::exit_gate {

// Exit handlers run last to first, so call this after a driver has registered its own.
void closeAtExit();

// For a driver whose own threads must be at rest too. `settle` runs on a new thread once the gate
// has closed, and may block for ever.
void settleAtExit(std::function<void()> settle);

// Once the process is exiting, the constructor never returns.
class Pass {
 public:
  Pass();
  ~Pass();
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
};

// Gives up after two seconds, since a hung device must not stop an exit.
void waitBriefly(const std::function<bool()>& isDone);

// Sleeps without holding up an exit.
void sleepOutside(std::chrono::microseconds duration);

}  // namespace kernelpact::exit_gate
