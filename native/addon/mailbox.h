#pragma once

#include <napi.h>

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace kernelpact::addon {

// The way back from our threads to one JavaScript thread. It can outlive that thread; what is
// posted after its end is dropped.
class Mailbox {
 public:
  using Letter = std::function<void(Napi::Env)>;

  static std::shared_ptr<Mailbox> create(Napi::Env env);

  // Any thread.
  void post(Letter letter);

  // The JavaScript thread only. The event loop stays alive while there are holds.
  void hold(Napi::Env env);
  void unhold(Napi::Env env);

 private:
  static void deliver(napi_env env, napi_value /*callback*/, void* context, void* /*data*/);
  static void disarm(napi_env /*env*/, void* data, void* /*hint*/);

  std::mutex mutex_;
  napi_threadsafe_function wakeUp_ = nullptr;
  std::vector<Letter> letters_;
  size_t holds_ = 0;
};

}  // namespace kernelpact::addon
