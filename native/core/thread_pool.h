#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <vector>

namespace kernelpact {

// Jobs come in runs, and JavaScript needs about this long to hear of one's end and post the next.
constexpr auto kWaitForNextJob = std::chrono::microseconds(300);

// The cores that this process may run on.
unsigned usableCores();

// Spreads a range over threads. Its threads never end, so a pool must never be destroyed.
class ThreadPool {
 public:
  using Body = std::function<void(uint64_t begin, uint64_t end)>;

  // `threads` counts the caller, who takes part.
  ThreadPool(unsigned threads, const char* threadName);
  ~ThreadPool() = delete;

  unsigned threads() const { return threads_; }

  // Covers [0, count) in pieces of `grain`. Several threads may call it at once.
  // The body must not throw.
  void run(uint64_t count, uint64_t grain, const Body& body);

 private:
  struct Job;

  void serve();
  Job* unfinishedJob() const;

  const unsigned threads_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable left_;
  std::vector<Job*> jobs_;
  std::atomic<uint64_t> jobsPosted_{0};
};

}  // namespace kernelpact
