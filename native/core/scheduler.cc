#include "core/scheduler.h"

#include <sys/prctl.h>

#include <algorithm>
#include <utility>

#include "core/exit_gate.h"
#include "core/threads.h"

namespace kernelpact {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// Bounds how long the mutex is held, and so how long JavaScript can be kept waiting.
constexpr size_t kOperationsPerTurn = 32;

constexpr Clock::duration kLongestPause = 2ms;

// A completion is noticed within about 2% of the time that it took.
Clock::duration pauseAfter(Clock::duration waited) {
  return std::clamp<Clock::duration>(waited / 50, 20us, kLongestPause);
}

}  // namespace

Scheduler::Scheduler(std::function<void()> onNews) : onNews_(std::move(onNews)) {}

Scheduler::~Scheduler() {
  {
    const std::lock_guard lock(mutex_);
    isStopping_ = true;
    // Waits hold other streams, which could make a cycle.
    for (const Member& member : members_) member.stream->dropBacklog();
  }
  doorbell_->ring();
  if (thread_.joinable()) thread_.join();
}

void Scheduler::add(std::shared_ptr<Stream> stream) {
  if (!thread_.joinable()) thread_ = startThread("kp-scheduler", [this] { run(); });
  members_.push_back({std::move(stream)});
}

void Scheduler::remove(const Stream& stream) {
  std::erase_if(members_, [&](const Member& member) { return member.stream.get() == &stream; });
}

void Scheduler::watch(const Stream& stream, Ticket ticket) {
  for (Member& member : members_) {
    if (member.stream.get() == &stream) member.watched = ticket;
  }
  wake();
}

void Scheduler::wake() {
  if (isAsleep_.exchange(false) || std::exchange(isListening_, false)) doorbell_->ring();
}

void Scheduler::advance() {
  issueBacklogs();
  const auto hasBacklog = [](const Member& member) { return member.stream->backlog() > 0; };
  if (std::any_of(members_.begin(), members_.end(), hasBacklog)) wake();
}

bool Scheduler::issueBacklogs() {
  bool moved = false;
  for (const Member& member : members_) moved |= member.stream->advance(kOperationsPerTurn);
  return moved;
}

Scheduler::Activity Scheduler::step() {
  bool moved = issueBacklogs();
  bool isWaiting = false;
  bool isListening = false;
  bool hasNews = false;
  for (Member& member : members_) {
    Stream& stream = *member.stream;
    if (member.watched != 0) {
      stream.poll();
      if (stream.completed() >= member.watched) {
        member.watched = 0;
        hasNews = moved = true;
      }
    }
    if (stream.isHalted()) {
      hasNews = true;
    } else if (member.watched != 0 && stream.backlog() == 0 && stream.ringsAtEvents()) {
      // Each poll of the host would interrupt the very work that is awaited.
      isListening = true;
    } else {
      isWaiting |= member.watched != 0 || stream.backlog() > 0;
    }
  }
  if (hasNews) onNews_();
  if (!isWaiting) return isListening ? Activity::kListening : Activity::kIdle;
  return moved ? Activity::kMoving : Activity::kWaiting;
}

void Scheduler::run() {
  // The default slack of 50 microseconds is longer than the shortest pause.
  prctl(PR_SET_TIMERSLACK, 2000UL);

  Clock::time_point lastMoved = Clock::now();
  for (;;) {
    Activity activity = Activity::kIdle;
    {
      const exit_gate::Pass pass;
      const std::lock_guard lock(mutex_);
      if (isStopping_) return;
      if (!isAsleep_) {
        activity = step();
        isListening_ = activity == Activity::kListening;
        if (activity == Activity::kIdle) isAsleep_ = true;
      }
    }
    // Even a moving scheduler pauses, or JavaScript might never get the mutex.
    if (activity == Activity::kIdle) {
      doorbell_->sleep();
    } else if (activity == Activity::kListening) {
      // An event that could not be recorded never rings, and only a poll tries again.
      doorbell_->sleepAtMost(kLongestPause);
    } else {
      doorbell_->sleepAtMost(activity == Activity::kMoving ? 5us
                                                           : pauseAfter(Clock::now() - lastMoved));
    }
    if (activity != Activity::kWaiting) lastMoved = Clock::now();
  }
}

}  // namespace kernelpact
