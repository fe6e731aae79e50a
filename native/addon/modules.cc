#include "addon/arguments.h"
#include "addon/errors.h"
#include "addon/external_buffer.h"
#include "addon/operations.h"
#include "addon/surface.h"

namespace kernelpact::addon {
namespace {

// The limit of lib/artifact/limits.ts, which includes hidden arguments.
constexpr uint32_t kMaxArgBytes = 64 * 1024;

// A variable of a module, which it keeps loaded.
struct Global : Memory {
  std::shared_ptr<Module> module;
};

Napi::Value loadModule(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  const auto& context = args.object<Context>(0);
  auto work = [context, image = args.copyOf<std::byte>(1)]() mutable {
    if (image.empty()) refuse("an image");
    return newHandle(context->adopt(context->device().load(std::move(image))), context);
  };
  return args.state.inBackground(args.env, context->slowCalls(), std::move(work));
}

Napi::Value findFunction(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  const auto& module = args.object<Module>(0);
  const std::shared_ptr<Context>& context = args.entry(0).context;
  const auto function = std::make_shared<FramedFunction>();
  function->owner = module->owner;
  function->module = module;
  function->argBytes = args.count32(2);
  function->pointerOffsets = args.copyOf<int32_t>(3);
  if (function->argBytes > kMaxArgBytes) refuse("fewer argument bytes");
  for (const int32_t offset : function->pointerOffsets) {
    const bool fits = offset >= 0 && offset + sizeof(uint64_t) <= function->argBytes;
    if (!fits && offset != Function::kNotPassed) refuse("pointers inside the arguments");
  }
  function->frame = std::make_shared<std::byte[]>(function->frameBytes());

  const auto work = [context, module, function, name = args.text(1)]() -> Environment::Finish {
    module->resolve(name, *function);
    return [function,
            finish = newHandle(std::shared_ptr<Function>(function), context)](Napi::Env env) {
      Napi::Object found = Napi::Object::New(env);
      found["maxThreads"] = function->maxThreads;
      found["maxDynamicShared"] = function->maxDynamicShared;
      found["frame"] = externalBuffer(env, function->frame.get(), function->frameBytes(),
                                      std::make_unique<std::shared_ptr<void>>(function->frame));
      found["handle"] = finish(env);
      return found;
    };
  };
  return args.state.inBackground(args.env, context->slowCalls(), work);
}

Napi::Value findGlobal(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  const auto global = std::make_shared<Global>();
  global->module = args.object<Module>(0);
  const std::unique_ptr<Memory> found = global->module->global(args.text(1));
  global->owner = global->module->owner;
  global->address = found->address;
  global->host = found->host;
  global->bytes = found->bytes;
  Napi::Object result = Napi::Object::New(args.env);
  result["handle"] = newHandle(std::shared_ptr<Memory>(global), args.entry(0).context)(args.env);
  result["misalignment"] = args.exact(global->address % kAlignment);
  return result;
}

}  // namespace

void exportModules(Napi::Object exports) {
  exportFunction<loadModule>(exports, "loadModule");
  exportFunction<findFunction>(exports, "findFunction");
  exportFunction<findGlobal>(exports, "findGlobal");
}

}  // namespace kernelpact::addon
