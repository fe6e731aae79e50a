#include "core/task_queue.h"

#include <pthread.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "core/exit_gate.h"

namespace kernelpact {
namespace {

// Drivers keep state for each thread, so one thread should serve a whole burst of tasks.
constexpr auto kLinger = std::chrono::seconds(1);

thread_local const void* runningQueue = nullptr;

}  // namespace

struct TaskQueue::State {
  const char* threadName = nullptr;
  std::mutex mutex;
  std::condition_variable posted;
  std::deque<std::function<void()>> tasks;
  bool hasThread = false;

  void run() {
    pthread_setname_np(pthread_self(), threadName);
    runningQueue = this;
    std::unique_lock lock(mutex);
    while (posted.wait_for(lock, kLinger, [this] { return !tasks.empty(); })) {
      std::function<void()> task = std::move(tasks.front());
      tasks.pop_front();
      lock.unlock();
      {
        const exit_gate::Pass pass;
        task();
        task = nullptr;
      }
      lock.lock();
    }
    hasThread = false;
  }
};

TaskQueue::TaskQueue(const char* threadName) : state_(std::make_shared<State>()) {
  state_->threadName = threadName;
}

void TaskQueue::post(std::function<void()> task) const {
  // The task may destroy the object that holds this queue before we return.
  const std::shared_ptr<State> state = state_;
  const std::lock_guard lock(state->mutex);
  if (!state->hasThread) {
    std::thread([state] { state->run(); }).detach();
    state->hasThread = true;
  }
  state->tasks.push_back(std::move(task));
  state->posted.notify_one();
}

bool TaskQueue::isCurrentThread() const { return runningQueue == state_.get(); }

}  // namespace kernelpact
