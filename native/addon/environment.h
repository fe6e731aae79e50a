#pragma once

#include <napi.h>

#include "addon/handles.h"
#include "addon/mailbox.h"
#include "core/scheduler.h"

namespace kernelpact::addon {

// JavaScript writes these handles, which is cheaper than passing them.
struct LaunchTarget {
  uint32_t function = 0;
  uint32_t stream = 0;
};

// The addon's state for one JavaScript thread. When the thread ends, everything that it held
// goes to the cleanup threads.
class Environment {
 public:
  // The step that turns a background result into a value, back on the JavaScript thread.
  using Finish = std::function<Napi::Value(Napi::Env)>;

  enum Topic { kStreams, kLedgers };

  explicit Environment(Napi::Env env);
  ~Environment();
  Environment(const Environment&) = delete;
  Environment& operator=(const Environment&) = delete;

  static Environment& of(Napi::Env env) { return *env.GetInstanceData<Environment>(); }

  // Runs `work` on the queue and settles a promise with what it returns or throws.
  Napi::Value inBackground(Napi::Env env, const TaskQueue& queue, std::function<Finish()> work);

  // A function that any thread can call to have the topic's listener run. Calls coalesce.
  std::function<void()> notifier(Topic topic) const;

  const std::shared_ptr<Mailbox> mailbox;
  Napi::FunctionReference listeners[2];
  Napi::FunctionReference errorFactory;
  const TaskQueue discovery{"kp-discovery"};
  Handles handles;
  // What `launchInPlace` launches. Shared with the ArrayBuffer over it.
  const std::shared_ptr<LaunchTarget> launchTarget = std::make_shared<LaunchTarget>();
  // Reused, so that a launch allocates nothing. Emptied whenever a handle is released.
  Launch scratchLaunch;
  // Each background task holds a copy until it has ended.
  std::shared_ptr<const void> backgroundToken = std::make_shared<char>();
  // Declared last, so that its thread stops first.
  Scheduler scheduler;
};

}  // namespace kernelpact::addon
