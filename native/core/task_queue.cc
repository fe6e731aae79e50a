#include "core/task_queue.h"

#include <condition_variable>
#include <deque>
#include <mutex>

#include "core/exit_gate.h"
#include "core/threads.h"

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
  bool isKept = false;
  bool isRetired = false;

  bool waitForTask(std::unique_lock<std::mutex>& lock) {
    const auto hasNews = [this] { return !tasks.empty() || isRetired; };
    if (isKept) {
      posted.wait(lock, hasNews);
    } else {
      posted.wait_for(lock, kLinger, hasNews);
    }
    return !tasks.empty();
  }

  void run() {
    runningQueue = this;
    std::unique_lock lock(mutex);
    while (waitForTask(lock)) {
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
    startThread(state->threadName, [state] { state->run(); }).detach();
    state->hasThread = true;
  }
  state->tasks.push_back(std::move(task));
  state->posted.notify_one();
}

void TaskQueue::keepThread() const {
  {
    const std::lock_guard lock(state_->mutex);
    state_->isKept = true;
  }
  post([] {});
}

void TaskQueue::retire() const {
  const std::lock_guard lock(state_->mutex);
  state_->isRetired = true;
  state_->posted.notify_one();
}

bool TaskQueue::isCurrentThread() const { return runningQueue == state_.get(); }

}  // namespace kernelpact
