#pragma once

#include "core/backend.h"

namespace kernelpact::xdna {

// Its events are the host's.
std::unique_ptr<Queue> createQueue(std::shared_ptr<Doorbell> progress);

std::unique_ptr<Graph> createGraph(const std::vector<Operation>& operations);

}  // namespace kernelpact::xdna
