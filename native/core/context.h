#pragma once

#include <future>
#include <memory>

#include "core/backend.h"
#include "core/ledger.h"
#include "core/task_queue.h"

namespace kernelpact {

// One opening of a device. Each of its resources keeps it alive, so its seat at the ledger is
// given up only when the last byte is really free.
class Context : public std::enable_shared_from_this<Context> {
 public:
  static std::shared_ptr<Context> create(std::unique_ptr<Device> device);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  // A step of its own, since the default budget depends on what the opened device reports.
  void join(std::unique_ptr<LedgerSeat> seat);

  Device& device() const { return *device_; }
  LedgerSeat& seat() const;
  void leaveQueue() const {
    if (seat_) seat_->cancelAll();
  }
  // For calls that take long, such as loading a module.
  const TaskQueue& slowCalls() const { return slowCalls_; }
  // For destructors, which may wait until the whole device is idle.
  const TaskQueue& cleanup() const { return cleanup_; }

  // Shares a resource such that dropping the last reference never blocks.
  template <typename T>
  std::shared_ptr<T> adopt(std::unique_ptr<T> resource) {
    resource->owner = device_.get();
    return {resource.release(), Deleter{shared_from_this()}};
  }

  // Waits briefly for the cleanup that is queued. False at once while an earlier wait that ran
  // out is still unanswered. The JavaScript thread only.
  bool finishCleanup();

 private:
  struct Deleter {
    std::shared_ptr<Context> context;
    void operator()(Resource* resource);
  };

  explicit Context(std::unique_ptr<Device> device);
  ~Context();

  std::unique_ptr<LedgerSeat> seat_;
  std::unique_ptr<Device> device_;
  TaskQueue slowCalls_{"kp-load"};
  TaskQueue cleanup_{"kp-cleanup"};
  std::future<void> lastCleanup_;
};

}  // namespace kernelpact
