// What is remembered of one Sparkplug edge node. It is saved in two parts, because the session
// changes with every message and the births seldom do.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/time.h"

namespace weir::codec::sparkplug {

// The metrics that the last birth of a node or device declared.
class Birth {
 public:
  struct Declared {
    std::uint32_t type = 0;
    std::optional<std::uint64_t> alias;
    std::string unit;
  };
  using Metrics = std::map<std::string, Declared, std::less<>>;

  Birth() = default;
  Birth(Birth&&) = default;
  Birth& operator=(Birth&&) = default;
  ~Birth() = default;

  // The first metric of a name counts. An alias that two claim stands for neither.
  void declare(std::string_view name, Declared declared);
  // By the name if there is one. Null if the birth had no such metric.
  const Metrics::value_type* find(std::string_view name, std::optional<std::uint64_t> alias) const;
  const Metrics& metrics() const { return metrics_; }
  // Roughly, and the same on every platform.
  std::uint64_t bytes() const { return bytes_; }

  bool online = true;

 private:
  static constexpr std::uint64_t kEntryBytes = 160;

  Metrics metrics_;
  absl::flat_hash_map<std::uint64_t, const Metrics::value_type*> by_alias_;
  std::uint64_t bytes_ = kEntryBytes;
};

struct Node {
  static constexpr std::size_t kSeqCount = 256;

  // Counts a message in, and says how many were skipped before it.
  std::size_t follow(std::uint8_t seq);

  void save_births(ByteWriter& out) const;
  void restore_births(ByteReader& in);
  void save_session(ByteWriter& out) const;
  void restore_session(ByteReader& in);

  std::map<std::string, Birth, std::less<>> births;  // By device; the node's own has no name.

  std::optional<std::uint64_t> bd_seq;
  std::optional<std::uint8_t> last_seq;
  std::bitset<kSeqCount> missing;  // Skipped, and perhaps still to come.
  bool needs_birth = false;        // Even if all that is missing should come.
  // Messages may have been missed since the last birth, so it may have begun another session.
  bool birth_in_doubt = false;
  Time heard = 0;  // These are steady times.
  Time asked = kNever;
  Time ask_at = kNever;
};

}  // namespace weir::codec::sparkplug
