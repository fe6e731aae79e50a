#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <thread>

#include "core/stream.h"

namespace kernelpact {

// Keeps one JavaScript thread's streams moving while that thread does something else: it issues
// their backlogs and watches for completions. It polls at a rate that falls as a wait grows, so
// it never sits in a driver call that nothing could interrupt; with no work it sleeps.
class Scheduler {
 public:
  // `onNews` runs on the scheduler's thread when a watched ticket completes or a stream halts.
  explicit Scheduler(std::function<void()> onNews);
  // Backlogs are dropped. Work that a driver already has runs to its end.
  ~Scheduler();
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  const std::shared_ptr<Doorbell>& doorbell() const { return doorbell_; }

  // Guards all streams and gates.
  std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex_); }

  // Enough for a caller whose last step is `wake`: the thread touches nothing while it is asleep.
  std::unique_lock<std::mutex> lockUnlessAsleep() {
    return isAsleep_ ? std::unique_lock<std::mutex>() : lock();
  }

  // All methods from here on need the lock.
  void add(std::shared_ptr<Stream> stream);
  void remove(const Stream& stream);
  // Asks for news when the stream has reached a ticket that it expects.
  void watch(const Stream& stream, Ticket ticket);
  // Issues a bounded amount from the backlogs, and leaves the rest to the scheduler's thread.
  void advance();
  // Call when a backlog has gained a command.
  void wake();

 private:
  struct Member {
    std::shared_ptr<Stream> stream;
    Ticket watched = 0;
  };

  enum class Activity { kIdle, kListening, kWaiting, kMoving };

  void run();
  Activity step();
  bool issueBacklogs();

  const std::function<void()> onNews_;
  const std::shared_ptr<Doorbell> doorbell_ = std::make_shared<Doorbell>();
  std::mutex mutex_;
  std::vector<Member> members_;
  // Set by the scheduler's thread, and cleared only by the JavaScript thread.
  std::atomic<bool> isAsleep_{true};
  // It waits only for queues that ring, and so does not poll.
  bool isListening_ = false;
  bool isStopping_ = false;
  std::thread thread_;
};

}  // namespace kernelpact
