#include "addon/mailbox.h"

namespace kernelpact::addon {

std::shared_ptr<Mailbox> Mailbox::create(Napi::Env env) {
  auto mailbox = std::make_shared<Mailbox>();
  auto nodesShare = std::make_unique<std::shared_ptr<Mailbox>>(mailbox);
  const napi_status status = napi_create_threadsafe_function(
      env, nullptr, nullptr, Napi::String::New(env, "kernelpact"), 0, 1, nodesShare.get(), disarm,
      mailbox.get(), deliver, &mailbox->wakeUp_);
  if (status != napi_ok) throw Napi::Error::New(env);
  std::ignore = nodesShare.release();
  napi_unref_threadsafe_function(env, mailbox->wakeUp_);
  return mailbox;
}

void Mailbox::post(Letter letter) {
  const std::lock_guard lock(mutex_);
  if (wakeUp_ == nullptr) return;
  letters_.push_back(std::move(letter));
  if (letters_.size() == 1) napi_call_threadsafe_function(wakeUp_, nullptr, napi_tsfn_nonblocking);
}

void Mailbox::hold(Napi::Env env) {
  if (holds_++ == 0 && wakeUp_ != nullptr) napi_ref_threadsafe_function(env, wakeUp_);
}

void Mailbox::unhold(Napi::Env env) {
  if (holds_ == 0) return;
  if (--holds_ == 0 && wakeUp_ != nullptr) napi_unref_threadsafe_function(env, wakeUp_);
}

void Mailbox::deliver(napi_env env, napi_value /*callback*/, void* context, void* /*data*/) {
  if (env == nullptr) return;
  auto& mailbox = *static_cast<Mailbox*>(context);
  std::vector<Letter> letters;
  {
    const std::lock_guard lock(mailbox.mutex_);
    letters.swap(mailbox.letters_);
  }
  for (const Letter& letter : letters) {
    try {
      letter(env);
    } catch (const Napi::Error& error) {
      // Does nothing in a worker that is being terminated, which is the usual cause.
      napi_value thrown = nullptr;
      napi_get_reference_value(env, error, &thrown);
      if (thrown != nullptr) napi_fatal_exception(env, thrown);
    }
  }
}

// Node calls this just before it frees the thread-safe function.
void Mailbox::disarm(napi_env /*env*/, void* data, void* /*hint*/) {
  const std::unique_ptr<std::shared_ptr<Mailbox>> share(
      static_cast<std::shared_ptr<Mailbox>*>(data));
  Mailbox& mailbox = **share;
  std::vector<Letter> undelivered;
  const std::lock_guard lock(mailbox.mutex_);
  mailbox.wakeUp_ = nullptr;
  undelivered.swap(mailbox.letters_);
}

}  // namespace kernelpact::addon
