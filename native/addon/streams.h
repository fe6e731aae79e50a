#pragma once

#include "addon/arguments.h"

namespace kernelpact::addon {

// Returns the length of the backlog after the work has been submitted.
template <typename Work>
Napi::Value submit(const Arguments& args, Stream& stream, Work&& work) {
  const auto lock = args.state.scheduler.lock();
  stream.submit(std::forward<Work>(work));
  if (stream.backlog() > 0) args.state.scheduler.wake();
  return args.exact(stream.backlog());
}

}  // namespace kernelpact::addon
