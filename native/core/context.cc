#include "core/context.h"

#include "core/failure.h"

namespace kernelpact {
namespace {

// An idle device frees memory well within this. One that does not answer must not hold us up.
constexpr auto kCleanupPatience = std::chrono::milliseconds(100);

}  // namespace

std::shared_ptr<Context> Context::create(std::unique_ptr<Device> device) {
  const auto destroy = [](Context* context) {
    if (context->cleanup_.isCurrentThread()) {
      delete context;
    } else {
      context->cleanup_.post([context] { delete context; });
    }
  };
  return {new Context(std::move(device)), destroy};
}

Context::Context(std::unique_ptr<Device> device) : device_(std::move(device)) {
  cleanup_.keepThread();
}

Context::~Context() {
  slowCalls_.retire();
  cleanup_.retire();
}

void Context::join(std::unique_ptr<LedgerSeat> seat) {
  if (seat_) throw Failure("invalid-argument", "The device has a ledger already");
  seat_ = std::move(seat);
}

LedgerSeat& Context::seat() const {
  if (!seat_) throw Failure("invalid-argument", "The device has no ledger yet");
  return *seat_;
}

void Context::Deleter::operator()(Resource* resource) {
  // The deleter itself lives on for as long as any weak reference does.
  std::shared_ptr<Context> owner = std::move(context);
  if (owner->cleanup_.isCurrentThread()) {
    delete resource;
    return;
  }
  const TaskQueue cleanup = owner->cleanup_;
  cleanup.post([resource, owner = std::move(owner)] { delete resource; });
}

bool Context::finishCleanup() {
  const auto isDoneWithin = [this](std::chrono::milliseconds limit) {
    return lastCleanup_.wait_for(limit) == std::future_status::ready;
  };
  if (lastCleanup_.valid() && !isDoneWithin({})) return false;
  const auto reached = std::make_shared<std::promise<void>>();
  lastCleanup_ = reached->get_future();
  cleanup_.post([reached] { reached->set_value(); });
  return isDoneWithin(kCleanupPatience);
}

}  // namespace kernelpact
