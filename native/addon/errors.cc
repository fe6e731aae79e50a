#include "addon/errors.h"

#include "core/diagnosis.h"
#include "core/failure.h"

namespace kernelpact::addon {
namespace {

// Each JavaScript thread has its own environment; Node frees the reference with it.
thread_local napi_ref errorFactory = nullptr;

Napi::Value setErrorFactory(const Napi::CallbackInfo& info) {
  if (!info[0].IsFunction()) throw Napi::TypeError::New(info.Env(), "expected a function");
  Napi::FunctionReference reference = Napi::Persistent(info[0].As<Napi::Function>());
  reference.SuppressDestruct();
  errorFactory = reference;
  return {};
}

const char* codeOf(const std::exception& exception) {
  if (const auto* failure = dynamic_cast<const Failure*>(&exception)) return failure->code();
  return dynamic_cast<const std::bad_alloc*>(&exception) != nullptr ? "out-of-memory" : "driver";
}

Napi::Value remedyOf(Napi::Env env, const std::exception& exception) {
  const auto* failure = dynamic_cast<const Failure*>(&exception);
  if (failure == nullptr || failure->remedy() == nullptr) return env.Undefined();
  return Napi::String::New(env, failure->remedy());
}

Napi::Value causeOf(Napi::Env env, const std::exception& exception) {
  const auto* diagnosis = dynamic_cast<const Diagnosis*>(&exception);
  if (diagnosis == nullptr) return env.Undefined();
  return Napi::String::New(env, diagnosis->cause());
}

}  // namespace

Napi::Value toError(Napi::Env env, const std::exception& exception) {
  napi_value factory = nullptr;
  if (errorFactory == nullptr || napi_get_reference_value(env, errorFactory, &factory) != napi_ok) {
    return Napi::Error::New(env, exception.what()).Value();
  }
  return Napi::Function(env, factory)
      .Call({Napi::String::New(env, codeOf(exception)), Napi::String::New(env, exception.what()),
             remedyOf(env, exception), causeOf(env, exception)});
}

void exportErrors(Napi::Object exports) {
  exportFunction<setErrorFactory>(exports, "setErrorFactory");
}

}  // namespace kernelpact::addon
