#ifndef TERRANE_SERVER_SERVICE_EDITS_HEAVY_EDIT_PACER_H_
#define TERRANE_SERVER_SERVICE_EDITS_HEAVY_EDIT_PACER_H_

#include <algorithm>
#include <array>
#include <chrono>

#include "server/store/store.h"

namespace terrane {

// Spaces out the transactions of heavy edits, so that they delay about 1% of
// other worlds' edits. Those wait for such a transaction in SQLite, and share
// its write-ahead log in PostgreSQL. While no other world is being edited, it
// imposes no delay. Not thread-safe.
class HeavyEditPacer {
 public:
  using Clock = std::chrono::steady_clock;

  // Other edits tolerate waiting this long.
  static constexpr std::chrono::milliseconds kToleratedStall{10};
  // The delay after a transaction, as a multiple of its time beyond that.
  static constexpr int kDelayFactor = 100;
  static constexpr std::chrono::seconds kMaxDelay{10};
  // How long a world counts as being edited after a light edit.
  static constexpr std::chrono::seconds kActivityWindow{5};

  void RecordLightEdit(store::WorldId world, Clock::time_point now) {
    if (world != recent_[0].world) recent_[1] = recent_[0];
    recent_[0] = {world, now + kActivityWindow};
  }

  void RecordHeavyEdit(store::WorldId world, Clock::duration transaction_time,
                       Clock::time_point now) {
    heavy_ = {world,
              now + std::min<Clock::duration>(
                        (transaction_time - kToleratedStall) * kDelayFactor,
                        kMaxDelay)};
  }

  bool MayStartHeavyEdit(Clock::time_point now) const {
    const Period& other = recent_[recent_[0].world == heavy_.world ? 1 : 0];
    return now >= std::min(heavy_.end, other.end);
  }

 private:
  struct Period {
    store::WorldId world = 0;
    Clock::time_point end;
  };

  std::array<Period, 2> recent_;  // Of two worlds, the latest first.
  Period heavy_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_EDITS_HEAVY_EDIT_PACER_H_
