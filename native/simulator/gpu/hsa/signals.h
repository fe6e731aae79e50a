#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

#include "simulator/gpu/hsa/abi.h"

namespace kernelpact::simulator {

struct Expectation {
  Condition condition;
  i64 value;
  i64 mask = -1;

  bool isMetBy(i64 actual) const;
};

// Any thread may call any method. Signals are recycled and never freed, so a late completion
// cannot touch freed memory.
class Signal : public SignalFields {
 public:
  static Signal* create(i64 initial);
  void destroy();

  void store(i64 next);
  void add(i64 amount);
  // Ends an operation that began at `started`.
  void complete(u64 started);

  void wait(Expectation expected);
  // Returns the last value seen.
  i64 waitAtMost(Expectation expected, u64 ticks);
  // Calls `action` once, with the value that met the expectation. It must not block.
  void when(Expectation expected, std::function<void(i64)> action);

  // A doorbell only moves forward: threads that share a queue can ring out of order.
  bool isDoorbell = false;

 private:
  struct Watcher {
    Expectation expected;
    std::function<void(i64)> action;
  };

  void announce(std::unique_lock<std::mutex> lock);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Watcher> watchers_;
};

}  // namespace kernelpact::simulator
