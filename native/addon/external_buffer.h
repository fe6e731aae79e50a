#pragma once

#include <napi.h>

#include <memory>
#include <tuple>

namespace kernelpact::addon {

// An ArrayBuffer over native memory, which keeps `owner` until it is collected. Undefined where the
// JavaScript engine forbids such buffers.
template <typename Owner>
Napi::Value externalBuffer(Napi::Env env, std::byte* data, size_t bytes,
                           std::unique_ptr<Owner> owner) {
  using Keeper = std::shared_ptr<std::unique_ptr<Owner>>;
  const Keeper keeper = std::make_shared<std::unique_ptr<Owner>>(std::move(owner));
  auto nodesShare = std::make_unique<Keeper>(keeper);
  const auto finalize = [](napi_env, void*, void* hint) { delete static_cast<Keeper*>(hint); };
  napi_value buffer = nullptr;
  const napi_status status =
      napi_create_external_arraybuffer(env, data, bytes, finalize, nodesShare.get(), &buffer);
  if (status == napi_no_external_buffers_allowed) return env.Undefined();
  std::ignore = nodesShare.release();
  if (status != napi_ok) {
    // Node runs the finalizer after some failures, but not in a worker that is being terminated,
    // and the status does not tell which. So its share stays, and is emptied.
    keeper->reset();
    throw Napi::Error::New(env);
  }
  return {env, buffer};
}

}  // namespace kernelpact::addon
