#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace kernelpact::simulator {

// Starts a thread that is never joined and takes none of the process's signals.
void startThread(const char* name, std::function<void()> body);

// Runs tasks in the order posted, with no lock held. It must never be destroyed.
class TaskThreads {
 public:
  TaskThreads(const char* name, unsigned threads);
  void post(std::function<void()> task);

 private:
  [[noreturn]] void serve();

  std::mutex mutex_;
  std::condition_variable posted_;
  std::deque<std::function<void()>> tasks_;
};

}  // namespace kernelpact::simulator
