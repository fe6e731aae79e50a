#pragma once

#include <napi.h>

#include <exception>

namespace kernelpact::addon {

// The KernelpactError for a native exception.
Napi::Value toError(Napi::Env env, const std::exception& exception);

// Wraps an entry point so that no C++ exception reaches Node.
template <Napi::Value (*Body)(const Napi::CallbackInfo&)>
Napi::Value guarded(const Napi::CallbackInfo& info) {
  try {
    return Body(info);
  } catch (const Napi::Error&) {
    throw;
  } catch (const std::exception& exception) {
    throw Napi::Error(info.Env(), toError(info.Env(), exception));
  }
}

template <Napi::Value (*Body)(const Napi::CallbackInfo&)>
void exportFunction(Napi::Object exports, const char* name) {
  exports.Set(name, Napi::Function::New<guarded<Body>>(exports.Env(), name));
}

void exportErrors(Napi::Object exports);

}  // namespace kernelpact::addon
