#pragma once

// The process-wide account of one device's memory, shared by all threads that open it.

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace kernelpact {

struct Ledger;

// One opening's seat at a ledger. Whatever it holds comes back when it is destroyed.
class LedgerSeat {
 public:
  struct Totals {
    uint64_t budget = 0;
    uint64_t reserved = 0;
    uint64_t peak = 0;
    uint64_t waiting = 0;
    std::map<std::string, uint64_t> holders;
  };

  struct News {
    std::vector<uint64_t> granted;
    // Bytes that waiting requests still lack.
    uint64_t shortfall = 0;
    // Another seat was refused since the last call, so spare bytes should be given back.
    bool wasRefused = false;
  };

  // The first seat sets the budget. `onNews` runs on any thread with the ledger locked.
  LedgerSeat(const std::string& device, uint64_t budget, std::function<void()> onNews);
  ~LedgerSeat();
  LedgerSeat(const LedgerSeat&) = delete;
  LedgerSeat& operator=(const LedgerSeat&) = delete;

  // Fails if the bytes are not free, or if a request is waiting.
  bool tryTake(const std::string& label, uint64_t bytes);
  void give(const std::string& label, uint64_t bytes);

  // Joins the queue; the returned number appears in `News::granted` once the bytes are taken.
  uint64_t request(const std::string& label, uint64_t bytes);
  // False if it was granted first.
  bool cancel(uint64_t request);
  void cancelAll();

  News takeNews();
  Totals totals() const;

  // Streams of the whole process that have work in flight on the device.
  std::atomic<int>& busyStreams();

 private:
  friend struct Ledger;

  std::shared_ptr<Ledger> ledger_;
  std::function<void()> onNews_;
  // Guarded by the ledger's mutex.
  std::map<std::string, uint64_t> held_;
  News news_;
};

}  // namespace kernelpact
