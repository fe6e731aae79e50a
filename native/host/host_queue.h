#pragma once

#include <functional>

#include "core/backend.h"

namespace kernelpact::host {

// For a backend whose memory is the host's, and whose launches are blocking calls.
class TaskingQueue : public Queue {
 public:
  // Runs in order with the other work. If it throws, the device is lost.
  virtual void runTask(std::function<void()> task) = 0;
};

// A thread that runs operations in order, each spread over the process's pool of cores.
std::unique_ptr<TaskingQueue> createQueue(std::shared_ptr<Doorbell> progress);
std::unique_ptr<Event> createEvent();

}  // namespace kernelpact::host
