#pragma once

#include "addon/arguments.h"

namespace kernelpact::addon {

// Returns the length of the backlog after the work has been submitted.
template <typename Work>
size_t submitTo(Scheduler& scheduler, Stream& stream, Work&& work) {
  const auto lock = scheduler.lockUnlessAsleep();
  stream.submit(std::forward<Work>(work));
  const size_t backlog = stream.backlog();
  if (backlog > 0) scheduler.wake();
  return backlog;
}

template <typename Work>
Napi::Value submit(const Arguments& args, Stream& stream, Work&& work) {
  return args.exact(submitTo(args.state.scheduler, stream, std::forward<Work>(work)));
}

}  // namespace kernelpact::addon
