#pragma once

// Streams, and the events and graphs that they take. The GPU outlives them all.

#include "hip/gpu.h"

namespace kernelpact::hip {

std::unique_ptr<Queue> createQueue(const Gpu& gpu);
std::unique_ptr<Event> createEvent(const Gpu& gpu, bool timed);
std::unique_ptr<Graph> createGraph(const Gpu& gpu, const std::vector<Operation>& operations,
                                   const Dependencies& dependencies);

}  // namespace kernelpact::hip
