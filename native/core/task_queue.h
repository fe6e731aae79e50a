#pragma once

#include <functional>
#include <memory>

namespace kernelpact {

// Runs tasks in order on a thread of its own, which ends when it has been idle for a while.
// Copies share the queue, and tasks still run after the last copy is gone.
class TaskQueue {
 public:
  explicit TaskQueue(const char* threadName);

  // The task must not throw. This does, if it needs a thread and the system gives none.
  void post(std::function<void()> task) const;
  // Starts the thread and keeps it until `retire`, so that a destructor can post.
  void keepThread() const;
  // From now on the thread ends as soon as it has nothing to do.
  void retire() const;
  bool isCurrentThread() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace kernelpact
