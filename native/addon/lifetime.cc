#include "addon/arguments.h"
#include "addon/errors.h"
#include "addon/surface.h"

namespace kernelpact::addon {
namespace {

Napi::Value listen(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  const uint32_t topic = args.count32(0);
  if (topic >= std::size(args.state.listeners) || !info[1].IsFunction()) refuse("a listener");
  args.state.listeners[topic] = Napi::Persistent(info[1].As<Napi::Function>());
  return {};
}

Napi::Value keepAlive(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  if (args.flag(0)) {
    args.state.mailbox->hold(args.env);
  } else {
    args.state.mailbox->unhold(args.env);
  }
  return {};
}

// Returns the context, which is null for a gate.
std::shared_ptr<Context> drop(const Arguments& args) {
  args.state.scratchLaunch = {};
  Handles::Entry entry = args.state.handles.remove(args.count(0));
  if (const auto* stream = std::get_if<std::shared_ptr<Stream>>(&entry.object)) {
    const auto lock = args.state.scheduler.lock();
    (*stream)->dropBacklog();
    args.state.scheduler.remove(**stream);
  }
  Napi::MemoryManagement::AdjustExternalMemory(args.env, -Handles::bytesOf(entry.object));
  return std::move(entry.context);
}

Napi::Value release(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  std::shared_ptr<Context> context = drop(args);
  if (!context) {
    const auto released = Napi::Promise::Deferred::New(args.env);
    released.Resolve(args.env.Undefined());
    return released.Promise();
  }
  // The queue runs in order, so its next task comes after the destructor.
  const TaskQueue queue = context->cleanup();
  return args.state.inBackground(args.env, queue, [context = std::move(context)] {
    return [](Napi::Env env) { return env.Undefined(); };
  });
}

Napi::Value isIdle(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  return Napi::Boolean::New(args.env, args.object<Context>(0)->seat().busyStreams() == 0);
}

Napi::Value finishCleanup(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  return Napi::Boolean::New(args.env, args.object<Context>(0)->finishCleanup());
}

}  // namespace

void exportLifetime(Napi::Object exports) {
  exportFunction<listen>(exports, "listen");
  exportFunction<keepAlive>(exports, "keepAlive");
  exportFunction<release>(exports, "release");
  exportFunction<isIdle>(exports, "isIdle");
  exportFunction<finishCleanup>(exports, "finishCleanup");
}

}  // namespace kernelpact::addon
