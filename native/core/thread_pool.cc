#include "core/thread_pool.h"

#include <sched.h>

#include <algorithm>
#include <thread>

#include "core/failure.h"
#include "core/spin.h"
#include "core/threads.h"

namespace kernelpact {
namespace {

// Waking a thread takes about as long as this.
constexpr auto kSpin = std::chrono::microseconds(80);

// All threads come for the mutex at once and hold it briefly, so none should sleep on it.
void relock(std::unique_lock<std::mutex>& lock) {
  if (!spinUntil(kSpin, [&lock] { return lock.try_lock(); })) lock.lock();
}

}  // namespace

unsigned usableCores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::max(1U, std::thread::hardware_concurrency());
}

// Lives on its caller's stack, who returns only when no helper is left in it.
struct ThreadPool::Job {
  const Body& body;
  const uint64_t count;
  const uint64_t grain;
  std::atomic<uint64_t> next{0};
  std::atomic<unsigned> helpers{0};

  void work() {
    for (uint64_t begin = next.fetch_add(grain); begin < count; begin = next.fetch_add(grain)) {
      body(begin, std::min(count, begin + grain));
    }
  }
};

ThreadPool::ThreadPool(unsigned threads, const char* threadName) : threads_(threads) {
  for (unsigned started = 1; started < threads; ++started) {
    try {
      startThread(threadName, [this] { serve(); }).detach();
    } catch (const Failure&) {
      // The work gets done with any number of helpers.
      break;
    }
  }
}

void ThreadPool::run(uint64_t count, uint64_t grain, const Body& body) {
  if (count <= grain || threads_ == 1) {
    body(0, count);
    return;
  }
  Job job{body, count, grain};
  std::unique_lock lock(mutex_);
  jobs_.push_back(&job);
  lock.unlock();
  ++jobsPosted_;
  posted_.notify_all();

  job.work();
  const auto isAlone = [&job] { return job.helpers == 0; };
  spinUntil(kSpin, isAlone);
  relock(lock);
  std::erase(jobs_, &job);
  left_.wait(lock, isAlone);
}

ThreadPool::Job* ThreadPool::unfinishedJob() const {
  for (Job* job : jobs_) {
    if (job->next < job->count) return job;
  }
  return nullptr;
}

void ThreadPool::serve() {
  std::unique_lock lock(mutex_);
  for (;;) {
    const uint64_t seen = jobsPosted_;
    if (unfinishedJob() == nullptr) {
      lock.unlock();
      yieldUntil(kWaitForNextJob, [&] { return jobsPosted_ != seen; });
      relock(lock);
    }
    Job* job = nullptr;
    posted_.wait(lock, [&] { return (job = unfinishedJob()) != nullptr; });
    ++job->helpers;
    lock.unlock();
    job->work();
    relock(lock);
    if (--job->helpers == 0) left_.notify_all();
  }
}

}  // namespace kernelpact
