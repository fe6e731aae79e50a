#include "addon/streams.h"

#include "addon/errors.h"
#include "addon/external_buffer.h"
#include "addon/operations.h"
#include "addon/surface.h"
#include "core/spin.h"

namespace kernelpact::addon {
namespace {

// About what a turn of the event loop and a small kernel take together.
constexpr auto kSpinPerPoll = std::chrono::microseconds(8);

Environment::Finish newStream(const std::shared_ptr<Context>& context,
                              const std::shared_ptr<Doorbell>& doorbell) {
  const std::shared_ptr<Stream> stream =
      context->adopt(std::make_unique<Stream>(*context, context->device().createQueue(doorbell)));
  return [stream, finish = newHandle(stream, context)](Napi::Env env) {
    Scheduler& scheduler = Environment::of(env).scheduler;
    const auto lock = scheduler.lock();
    scheduler.add(stream);
    return finish(env);
  };
}

Napi::Value createStream(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  return newStream(args.object<Context>(0), args.state.scheduler.doorbell())(args.env);
}

Napi::Value createStreamInBackground(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  const auto& context = args.object<Context>(0);
  const auto work = [context, doorbell = args.state.scheduler.doorbell()] {
    return newStream(context, doorbell);
  };
  return args.state.inBackground(args.env, context->slowCalls(), work);
}

Napi::Value launch(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  Stream& stream = *args.object<Stream>(0);
  Launch& scratch = args.state.scratchLaunch;
  readLaunch(args, 1, stream.owner, scratch);
  return submit(args, stream, std::as_const(scratch));
}

Napi::Value launchTarget(const Napi::CallbackInfo& info) {
  const auto& target = Environment::of(info.Env()).launchTarget;
  return externalBuffer(info.Env(), reinterpret_cast<std::byte*>(target.get()), sizeof *target,
                        std::make_unique<std::shared_ptr<void>>(target));
}

size_t launchFromOwnFrame(Environment& state) {
  const Handles& handles = state.handles;
  const auto& function = handles.get<Function>(state.launchTarget->function);
  Stream& stream = *handles.get<Stream>(state.launchTarget->stream);
  readFrame(handles, function, framed(*function).frame.get(), stream.owner, state.scratchLaunch);
  return submitTo(state.scheduler, stream, std::as_const(state.scratchLaunch));
}

// Without arguments and on bare N-API: a hundred instructions are about 0.7% of a GPU's launch.
napi_value launchInPlace(napi_env env, napi_callback_info info) {
  void* state = nullptr;
  napi_get_cb_info(env, info, nullptr, nullptr, nullptr, &state);
  try {
    const size_t backlog = launchFromOwnFrame(*static_cast<Environment*>(state));
    if (backlog > 0) return Napi::Number::New(env, static_cast<double>(backlog));
  } catch (const std::exception& exception) {
    throwOnReturn(env, exception);
  }
  return nullptr;
}

Napi::Value copy(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  Stream& stream = *args.object<Stream>(0);
  return submit(args, stream, readCopy(args, 1, stream.owner));
}

Napi::Value fill(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  Stream& stream = *args.object<Stream>(0);
  return submit(args, stream, readFill(args, 1, stream.owner));
}

Napi::Value follow(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  Wait wait{nullptr, args.count(2)};
  if (const auto* gate = std::get_if<std::shared_ptr<Gate>>(&args.entry(1).object)) {
    wait.timeline = *gate;
  } else {
    wait.timeline = args.object<Stream>(1);
  }
  return submit(args, *args.object<Stream>(0), std::move(wait));
}

Napi::Value createEvent(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  const auto& context = args.object<Context>(0);
  return newHandle(context->adopt(context->device().createEvent(true)), context)(args.env);
}

Napi::Value recordEvent(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  Stream& stream = *args.object<Stream>(0);
  const auto& event = args.object<Event>(1);
  requireOwner(*event, stream.owner);
  if (std::exchange(event->isSpent, true)) refuse("an event that has not been recorded");
  return submit(args, stream, Timestamp{event});
}

Napi::Value elapsedTime(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  Event& start = *args.object<Event>(0);
  Event& end = *args.object<Event>(1);
  requireOwner(start, end.owner);
  return args.number(end.millisecondsSince(start));
}

Napi::Value expect(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  const auto lock = args.state.scheduler.lock();
  args.object<Stream>(0)->expect(args.count(1));
  return {};
}

Napi::Value poll(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  Stream& stream = *args.object<Stream>(0);
  const Ticket hopedFor = args.count(1);
  const auto lock = args.state.scheduler.lock();
  args.state.scheduler.advance();
  spinUntil(kSpinPerPoll, [&] {
    stream.poll();
    return stream.completed() >= hopedFor;
  });
  return stream.isHalted() ? args.number(-1) : args.exact(stream.completed());
}

Napi::Value watch(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  const auto lock = args.state.scheduler.lock();
  args.state.scheduler.watch(*args.object<Stream>(0), args.count(1));
  return {};
}

Napi::Value backlog(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  const auto lock = args.state.scheduler.lock();
  return args.exact(args.object<Stream>(0)->backlog());
}

Napi::Value haltOf(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  auto lock = args.state.scheduler.lock();
  const std::optional<Stream::Halt> halt = args.object<Stream>(0)->halt();
  // Making the error runs JavaScript.
  lock.unlock();
  if (!halt) return args.env.Undefined();
  Napi::Object result = Napi::Object::New(args.env);
  result["ticket"] = args.exact(halt->ticket);
  result["error"] = toError(args.env, halt->failure);
  return result;
}

Napi::Value cancel(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  const auto lock = args.state.scheduler.lock();
  args.object<Stream>(0)->cancel(args.count(1));
  return {};
}

Napi::Value resume(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  const auto lock = args.state.scheduler.lock();
  args.object<Stream>(0)->resume();
  args.state.scheduler.wake();
  return {};
}

Napi::Value createGate(const Napi::CallbackInfo& info) {
  return newHandle(std::make_shared<Gate>(), nullptr)(info.Env());
}

Napi::Value openGate(const Napi::CallbackInfo& info) {
  const Arguments args(info);
  const auto lock = args.state.scheduler.lock();
  args.object<Gate>(0)->open(args.count(1));
  args.state.scheduler.advance();
  return {};
}

}  // namespace

void exportStreams(Napi::Object exports) {
  exportFunction<createStream>(exports, "createStream");
  exportFunction<createStreamInBackground>(exports, "createStreamInBackground");
  exportFunction<launch>(exports, "launch");
  exportFunction<launchTarget>(exports, "launchTarget");
  exportBareFunction(exports, "launchInPlace", launchInPlace);
  exportFunction<copy>(exports, "copy");
  exportFunction<fill>(exports, "fill");
  exportFunction<follow>(exports, "follow");
  exportFunction<createEvent>(exports, "createEvent");
  exportFunction<recordEvent>(exports, "recordEvent");
  exportFunction<elapsedTime>(exports, "elapsedTime");
  exportFunction<expect>(exports, "expect");
  exportFunction<poll>(exports, "poll");
  exportFunction<watch>(exports, "watch");
  exportFunction<backlog>(exports, "backlog");
  exportFunction<haltOf>(exports, "haltOf");
  exportFunction<cancel>(exports, "cancel");
  exportFunction<resume>(exports, "resume");
  exportFunction<createGate>(exports, "createGate");
  exportFunction<openGate>(exports, "openGate");
}

}  // namespace kernelpact::addon
