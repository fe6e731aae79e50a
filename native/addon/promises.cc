#include "addon/errors.h"
#include "addon/operations.h"
#include "addon/surface.h"
#include "core/promised_memory.h"

namespace kernelpact::addon {
namespace {

Napi::Value promiseMemory(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  const auto& context = args.object<Context>(0);
  const std::shared_ptr<Memory> memory =
      context->adopt(std::make_unique<PromisedMemory>(args.count(1)));
  return newHandle(memory, context)(args.env);
}

std::shared_ptr<PromisedMemory> openPromiseIn(const Arguments& args) {
  auto promise = std::dynamic_pointer_cast<PromisedMemory>(args.object<Memory>(0));
  if (!promise || promise->refusal) refuse("an open promise");
  return promise;
}

// From now on the promise's handle stands for the memory, whose own handle ends.
Napi::Value keepPromise(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  const std::shared_ptr<PromisedMemory> promise = openPromiseIn(args);
  // A copy, since its handle ends below.
  std::shared_ptr<Memory> memory = args.object<Memory>(1);
  requireOwner(*memory, promise->owner);
  if (memory->isPromised || memory->bytes < promise->bytes) refuse("the memory that was promised");

  args.state.handles.replace(args.count(0), memory);
  args.state.handles.remove(args.count(1));
  Napi::MemoryManagement::AdjustExternalMemory(args.env, -static_cast<int64_t>(promise->bytes));
  const auto lock = args.state.scheduler.lock();
  promise->kept = std::move(memory);
  args.state.scheduler.advance();
  return {};
}

Napi::Value breakPromise(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  const std::shared_ptr<PromisedMemory> promise = openPromiseIn(args);
  const std::string reason = args.text(1);
  const auto lock = args.state.scheduler.lock();
  promise->refusal.emplace("out-of-memory", reason, "Dispose the buffer, and allocate it again.");
  args.state.scheduler.wake();
  return {};
}

}  // namespace

void exportPromises(Napi::Object exports) {
  exportFunction<promiseMemory>(exports, "promiseMemory");
  exportFunction<keepPromise>(exports, "keepPromise");
  exportFunction<breakPromise>(exports, "breakPromise");
}

}  // namespace kernelpact::addon
