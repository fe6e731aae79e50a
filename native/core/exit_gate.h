#pragma once

// A driver call made while the driver's static destructors run crashes or spins. So our own
// threads call drivers only inside the gate, which closes before those destructors start.

#include <chrono>
#include <functional>

namespace kernelpact::exit_gate {

// Exit handlers run last to first, so call this after a driver has registered its own.
void closeAtExit();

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
