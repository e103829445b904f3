// Which retained topics have lately been published to on one broker, and so need no correction.
//
// Every connection is followed by corrections, and a correction can end a connection. Two rules
// keep that from going on for ever. A topic whose last message was refused or left unanswered is
// not corrected: that message is still queued, or was dropped on evidence. And a broker that cannot
// be read, and that limits its rate by hanging up, gets each notice once for the whole run of short
// connections that this takes. Both are forgotten when a connection ends in any other way, or
// when the broker is out of reach, as it may then have lost what it was sent.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstddef>
#include <cstdint>

#include "base/time.h"

namespace weir::retained {

// Topics are given by their hashes, and times are monotonic.
class RecentSends {
 public:
  // A topic beyond these may get its notice once more.
  static constexpr std::size_t kMostTopics = std::size_t{1} << 18;
  static constexpr Duration kShortConnection = kMinute;

  void on_connected(Time now);
  void on_sent(std::uint64_t topic, Time now);
  void on_failed(std::uint64_t topic);
  // The corrections of this connection have been worked out.
  void on_checked() { is_checked_ = true; }
  // Also for an attempt to connect that has failed.
  void on_lost(Time now);

  // On this connection, or in vain.
  bool was_sent(std::uint64_t topic) const {
    return sent_.contains(topic) || failed_.contains(topic);
  }
  // On the short connections that led up to this one.
  bool was_sent_before(std::uint64_t topic) const { return sent_before_.contains(topic); }

 private:
  using Topics = absl::flat_hash_set<std::uint64_t>;

  static void insert(Topics& topics, std::uint64_t topic);

  Topics sent_;
  Topics sent_before_;
  Topics failed_;
  Time short_until_ = kNever;  // kNever while there is no connection.
  bool is_checked_ = false;
  bool has_failure_ = false;
};

}  // namespace weir::retained
