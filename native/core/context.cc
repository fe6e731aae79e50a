#include "core/context.h"

#include "core/failure.h"

namespace kernelpact {
namespace {

thread_local bool destroysHere = false;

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
  if (destroysHere || owner->cleanup_.isCurrentThread()) {
    delete resource;
    return;
  }
  const TaskQueue cleanup = owner->cleanup_;
  cleanup.post([resource, owner = std::move(owner)] { delete resource; });
}

Context::DestroyHere::DestroyHere() { destroysHere = true; }
Context::DestroyHere::~DestroyHere() { destroysHere = false; }

}  // namespace kernelpact
