#include "addon/environment.h"

#include "addon/errors.h"

namespace kernelpact::addon {

Environment::Environment(Napi::Env env)
    : mailbox(Mailbox::create(env)), scheduler(notifier(kStreams)) {}

// A dead thread's place in a queue must not hold up the living.
Environment::~Environment() {
  handles.forEach<Context>([](const Context& context) { context.leaveQueue(); });
}

Napi::Value Environment::inBackground(Napi::Env env, const TaskQueue& queue,
                                      std::function<Finish()> work) {
  const auto deferred = Napi::Promise::Deferred::New(env);
  queue.post([deferred, mailbox = mailbox, work = std::move(work)]() mutable {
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
  });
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
