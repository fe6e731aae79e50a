#include "addon/errors.h"

#include "addon/environment.h"
#include "core/diagnosis.h"
#include "core/failure.h"

namespace kernelpact::addon {
namespace {

Napi::Value setErrorFactory(const Napi::CallbackInfo& info) {
  if (!info[0].IsFunction()) throw Napi::TypeError::New(info.Env(), "expected a function");
  Environment::of(info.Env()).errorFactory = Napi::Persistent(info[0].As<Napi::Function>());
  return {};
}

Napi::Value causeOf(Napi::Env env, const std::exception& exception) {
  const auto* diagnosis = dynamic_cast<const Diagnosis*>(&exception);
  if (diagnosis == nullptr) return env.Undefined();
  return Napi::String::New(env, diagnosis->cause());
}

}  // namespace

Napi::Value toError(Napi::Env env, const std::exception& exception) {
  const Failure failure = Failure::from(exception);
  const Napi::FunctionReference& factory = Environment::of(env).errorFactory;
  if (factory.IsEmpty()) return Napi::Error::New(env, failure.what()).Value();
  const char* remedy = failure.remedy();
  return factory.Call({Napi::String::New(env, failure.code()),
                       Napi::String::New(env, failure.what()),
                       remedy != nullptr ? Napi::String::New(env, remedy) : env.Undefined(),
                       causeOf(env, exception)});
}

void exportBareFunction(Napi::Object exports, const char* name, napi_callback function) {
  const Napi::Env env = exports.Env();
  napi_value value = nullptr;
  const napi_status status =
      napi_create_function(env, name, NAPI_AUTO_LENGTH, function, &Environment::of(env), &value);
  if (status != napi_ok) throw Napi::Error::New(env);
  exports.Set(name, value);
}

void throwOnReturn(Napi::Env env, const std::exception& exception) {
  try {
    Napi::Error(env, toError(env, exception)).ThrowAsJavaScriptException();
  } catch (const Napi::Error& error) {
    // Making the error runs JavaScript, which fails in a worker that is being terminated.
    error.ThrowAsJavaScriptException();
  }
}

void exportErrors(Napi::Object exports) {
  exportFunction<setErrorFactory>(exports, "setErrorFactory");
}

}  // namespace kernelpact::addon
