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
  const auto finalize = [](napi_env, void*, void* hint) { delete static_cast<Owner*>(hint); };
  napi_value buffer = nullptr;
  const napi_status status =
      napi_create_external_arraybuffer(env, data, bytes, finalize, owner.get(), &buffer);
  if (status == napi_no_external_buffers_allowed) return env.Undefined();
  // Node has the finalizer by now, and runs it even if the buffer could not be made.
  std::ignore = owner.release();
  if (status != napi_ok) throw Napi::Error::New(env);
  return {env, buffer};
}

}  // namespace kernelpact::addon
