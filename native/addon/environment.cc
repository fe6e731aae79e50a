#include "addon/environment.h"

#include <utility>

#include "addon/errors.h"
#include "core/exit_gate.h"

namespace kernelpact::addon {

Environment::Environment(Napi::Env env)
    : mailbox(Mailbox::create(env)), scheduler(notifier(kStreams)) {}

Environment::~Environment() {
  // A dead thread's place in a queue must not hold up the living.
  handles.forEach<Context>([](const Context& context) { context.leaveQueue(); });

  // A task may be loading a driver, whose exit handlers would run ahead of the gate's. Node joins
  // its workers before it exits, so this wait guards a process whose main thread never loaded us.
  const std::weak_ptr<const void> tasks = std::exchange(backgroundToken, nullptr);
  exit_gate::waitBriefly([&tasks] { return tasks.expired(); });
}

Napi::Value Environment::inBackground(Napi::Env env, const TaskQueue& queue,
                                      std::function<Finish()> work) {
  const auto deferred = Napi::Promise::Deferred::New(env);
  auto task = [deferred, mailbox = mailbox, token = backgroundToken,
               work = std::move(work)]() mutable {
    Finish finish;
    try {
      finish = work();
    } catch (...) {
      finish = [thrown = std::current_exception()](Napi::Env) -> Napi::Value {
        std::rethrow_exception(thrown);
      };
    }
    // What the work held is let go before JavaScript hears that it is done.
    work = nullptr;
    mailbox->post([deferred, finish = std::move(finish)](Napi::Env env) {
      of(env).mailbox->unhold(env);
      try {
        deferred.Resolve(finish(env));
      } catch (const Napi::Error&) {
        throw;
      } catch (const std::exception& exception) {
        deferred.Reject(toError(env, exception));
      }
    });
  };
  queue.post(std::move(task));
  mailbox->hold(env);
  return deferred.Promise();
}

std::function<void()> Environment::notifier(Topic topic) const {
  return [mailbox = mailbox, topic, isPosted = std::make_shared<std::atomic<bool>>(false)] {
    if (isPosted->exchange(true)) return;
    mailbox->post([topic, isPosted](Napi::Env env) {
      *isPosted = false;
      const Napi::FunctionReference& listener = of(env).listeners[topic];
      if (!listener.IsEmpty()) listener.Call({});
    });
  };
}

}  // namespace kernelpact::addon
