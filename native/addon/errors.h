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

// For an entry point on bare N-API. Its data is the Environment, and it catches what it throws.
void exportBareFunction(Napi::Object exports, const char* name, napi_callback function);
void throwOnReturn(Napi::Env env, const std::exception& exception);

void exportErrors(Napi::Object exports);

}  // namespace kernelpact::addon
