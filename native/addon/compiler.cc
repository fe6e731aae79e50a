#include "addon/compiler.h"

#include "addon/errors.h"
#include "hip/rtc.h"

namespace kernelpact::addon {
namespace {

std::string toText(const Napi::Value& value) { return value.As<Napi::String>().Utf8Value(); }

std::vector<std::string> toTexts(const Napi::Value& value) {
  const auto array = value.As<Napi::Array>();
  std::vector<std::string> texts;
  texts.reserve(array.Length());
  for (uint32_t index = 0; index < array.Length(); ++index) {
    texts.push_back(toText(array.Get(index)));
  }
  return texts;
}

hip::RtcVendor toVendor(const Napi::Value& platform) {
  return toText(platform) == "amd" ? hip::RtcVendor::kAmd : hip::RtcVendor::kNvidia;
}

Napi::Value locateRtc(const Napi::CallbackInfo& info) {
  return Napi::String::New(info.Env(), hip::locateRtc(toVendor(info[0]), toText(info[1])));
}

Napi::Value compileWithRtc(const Napi::CallbackInfo& info) {
  const hip::RtcResult result = hip::compileWithRtc(toVendor(info[0]), toText(info[1]),
                                                    {.source = toText(info[2]),
                                                     .options = toTexts(info[3]),
                                                     .nameExpressions = toTexts(info[4])});

  const Napi::Env env = info.Env();
  Napi::Array symbols = Napi::Array::New(env);
  for (const std::string& symbol : result.symbols) symbols.Set(symbols.Length(), symbol);
  Napi::Object object = Napi::Object::New(env);
  object.Set("failure", result.failure);
  object.Set("log", result.log);
  object.Set("image", Napi::Buffer<char>::Copy(env, result.image.data(), result.image.size()));
  object.Set("symbols", symbols);
  return object;
}

}  // namespace

void exportCompiler(Napi::Object exports) {
  exportFunction<locateRtc>(exports, "locateRtc");
  exportFunction<compileWithRtc>(exports, "compileWithRtc");
}

}  // namespace kernelpact::addon
