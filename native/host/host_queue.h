#pragma once

#include "core/backend.h"

namespace kernelpact::host {

// A thread that runs operations in order, each spread over the process's pool of cores.
std::unique_ptr<Queue> createQueue(std::shared_ptr<Doorbell> progress);
std::unique_ptr<Event> createEvent();

}  // namespace kernelpact::host
