#include "core/ledger.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>

#include "core/failure.h"

namespace kernelpact {

struct Ledger {
  struct Request {
    uint64_t id;
    LedgerSeat* seat;
    std::string label;
    uint64_t bytes;
  };

  explicit Ledger(uint64_t budget) : budget(budget) {}

  bool fits(uint64_t bytes) const { return bytes <= budget - reserved; }

  void take(LedgerSeat& seat, const std::string& label, uint64_t bytes) {
    if (bytes > 0) seat.held_[label] += bytes;
    reserved += bytes;
    peak = std::max(peak, reserved);
  }

  void tellAll() const {
    for (LedgerSeat* seat : seats) seat->onNews_();
  }

  // Strictly in order: a small request never passes a large one.
  void grantInOrder() {
    for (; !queue.empty() && fits(queue.front().bytes); queue.pop_front()) {
      const Request& request = queue.front();
      take(*request.seat, request.label, request.bytes);
      request.seat->news_.granted.push_back(request.id);
    }
    tellAll();
  }

  const uint64_t budget;
  std::atomic<int> busyStreams{0};
  std::mutex mutex;
  uint64_t reserved = 0;
  uint64_t peak = 0;
  uint64_t requestsMade = 0;
  std::deque<Request> queue;
  std::vector<LedgerSeat*> seats;
};

namespace {

std::shared_ptr<Ledger> ledgerOf(const std::string& device, uint64_t budget) {
  // Never destroyed: cleanup threads may still run while the process exits.
  static auto* const mutex = new std::mutex;
  static auto* const ledgers = new std::map<std::string, std::weak_ptr<Ledger>>;
  const std::lock_guard lock(*mutex);
  std::shared_ptr<Ledger> ledger = (*ledgers)[device].lock();
  if (!ledger) (*ledgers)[device] = ledger = std::make_shared<Ledger>(budget);
  return ledger;
}

}  // namespace

LedgerSeat::LedgerSeat(const std::string& device, uint64_t budget, std::function<void()> onNews)
    : ledger_(ledgerOf(device, budget)), onNews_(std::move(onNews)) {
  const std::lock_guard lock(ledger_->mutex);
  ledger_->seats.push_back(this);
}

LedgerSeat::~LedgerSeat() {
  cancelAll();
  const std::lock_guard lock(ledger_->mutex);
  std::erase(ledger_->seats, this);
  for (const auto& [label, bytes] : held_) ledger_->reserved -= bytes;
  ledger_->grantInOrder();
}

bool LedgerSeat::tryTake(const std::string& label, uint64_t bytes) {
  const std::lock_guard lock(ledger_->mutex);
  if (ledger_->queue.empty() && ledger_->fits(bytes)) {
    ledger_->take(*this, label, bytes);
    return true;
  }
  for (LedgerSeat* other : ledger_->seats) {
    if (other != this && !std::exchange(other->news_.wasRefused, true)) other->onNews_();
  }
  return false;
}

void LedgerSeat::give(const std::string& label, uint64_t bytes) {
  if (bytes == 0) return;
  const std::lock_guard lock(ledger_->mutex);
  const auto held = held_.find(label);
  if (held == held_.end() || held->second < bytes) {
    throw Failure("invalid-argument", "\"" + label + "\" gave back more than it held");
  }
  held->second -= bytes;
  if (held->second == 0) held_.erase(held);
  ledger_->reserved -= bytes;
  if (!ledger_->queue.empty()) ledger_->grantInOrder();
}

uint64_t LedgerSeat::request(const std::string& label, uint64_t bytes) {
  if (bytes > ledger_->budget) throw Failure("out-of-memory", "The request exceeds the budget");
  const std::lock_guard lock(ledger_->mutex);
  const uint64_t id = ++ledger_->requestsMade;
  ledger_->queue.push_back({id, this, label, bytes});
  ledger_->grantInOrder();
  return id;
}

bool LedgerSeat::cancel(uint64_t request) {
  const std::lock_guard lock(ledger_->mutex);
  const size_t removed = std::erase_if(ledger_->queue, [&](const Ledger::Request& waiting) {
    return waiting.id == request && waiting.seat == this;
  });
  ledger_->grantInOrder();
  return removed > 0;
}

void LedgerSeat::cancelAll() {
  const std::lock_guard lock(ledger_->mutex);
  std::erase_if(ledger_->queue, [this](const auto& waiting) { return waiting.seat == this; });
  ledger_->grantInOrder();
}

LedgerSeat::News LedgerSeat::takeNews() {
  const std::lock_guard lock(ledger_->mutex);
  uint64_t wanted = ledger_->reserved;
  for (const Ledger::Request& request : ledger_->queue) wanted += request.bytes;
  news_.shortfall = wanted - std::min(wanted, ledger_->budget);
  return std::exchange(news_, {});
}

LedgerSeat::Totals LedgerSeat::totals() const {
  const std::lock_guard lock(ledger_->mutex);
  Totals totals{ledger_->budget, ledger_->reserved, ledger_->peak, ledger_->queue.size(), {}};
  for (const LedgerSeat* seat : ledger_->seats) {
    for (const auto& [label, bytes] : seat->held_) totals.holders[label] += bytes;
  }
  return totals;
}

std::atomic<int>& LedgerSeat::busyStreams() { return ledger_->busyStreams; }

}  // namespace kernelpact
