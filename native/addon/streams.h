#pragma once

#include "addon/arguments.h"

namespace kernelpact::addon {

// Returns the length of the backlog after the work has been submitted.
template <typename Work>
Napi::Value submit(const Arguments& args, Stream& stream, Work&& work) {
  const auto lock = args.state.scheduler.lock();
  stream.submit(std::forward<Work>(work));
  if (stream.backlog() > 0) args.state.scheduler.wake();
  // An integer, which V8 need not check for a fraction.
  napi_value backlog = nullptr;
  napi_create_uint32(args.env, stream.backlog(), &backlog);
  return {args.env, backlog};
}

}  // namespace kernelpact::addon
