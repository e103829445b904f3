// What the two nodes of a pair say to each other. The manual has the bytes. A reader ignores
// fields beyond those it knows, so two releases can form a pair during an upgrade.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "base/time.h"
#include "failover/manifest.h"
#include "store/segment.h"

namespace weir::failover {

using store::Position;

// Of epochs and inputs: far more than any pair reaches, and far from overflowing.
inline constexpr std::uint64_t kGreatestCount = std::uint64_t{1} << 62;

class Topics {
 public:
  explicit Topics(const plan::Failover& settings);

  std::string beats() const { return root_ + "beat"; }
  const std::string& marks() const { return marks_; }
  std::string frames_for(std::uint64_t node) const;
  // Whether it is one of the above, for any node.
  bool holds(std::string_view topic) const;

 private:
  std::string root_;
  std::string marks_;
};

// How good a node's state is. The better one leads.
struct Standing {
  std::uint64_t epoch = 0;  // Under which the state was made; 0 if under none.
  bool in_step = false;     // It follows that epoch's leader, who has sent nothing that it lacks.
  bool led = false;         // It was that leader.
  Position position = 0;

  auto operator<=>(const Standing&) const = default;
};

enum class Stance : std::uint8_t {
  kUnfit,  // It will not claim the lead, so nobody need wait for it.
  kWilling,
  kClaiming,
  kLeading,
};

// Sent ten times in each `timeout`. Both nodes hear all beats, their own too, in the same order.
struct Beat {
  struct Lead {
    std::uint64_t pair_id = 0;
    Time steady = 0;
    Duration lag = 0;  // Of the standby.
    std::uint64_t lag_inputs = 0;
    std::uint64_t stream = 0;  // That it feeds; 0 for none.
    bool in_step = false;      // No output leaves before that stream's reader has its input.
    Manifest manifest;
  };

  struct Follow {
    std::uint64_t stream = 0;         // That it wants or reads; 0 for none.
    std::uint64_t received = 0;       // Bytes of it.
    std::optional<Position> applied;  // Its next input, once it has taken the snapshot.
    bool wants_lead = false;
    std::string refusal;
  };

  std::uint64_t node = 0;
  std::string name;
  std::uint64_t run = 0;  // New at each start.
  std::uint64_t number = 0;
  Time sent = 0;  // Means something only to that run.
  Stance stance = Stance::kUnfit;
  std::uint64_t term = 0;  // The epoch that it claims or leads.
  Standing standing;
  Lead lead;
  Follow follow;
};

// A stretch of a stream, which is a snapshot followed by the journal from there on.
struct Frame {
  std::uint64_t stream = 0;
  std::uint64_t offset = 0;
  std::string_view bytes;
};

struct SnapshotChunk {
  std::string_view rows;
};

struct SnapshotEnd {
  Position position = 0;
};

// A standby's mark reached the leader behind exactly the messages that come before `position`.
struct Mark {
  std::uint64_t id = 0;
  Position position = 0;
};

struct UnknownEntry {};

// What a stream is made of. The order is part of the format.
using Entry = std::variant<UnknownEntry, SnapshotChunk, SnapshotEnd, store::JournalRecord, Mark>;

// Decoders give nothing for damaged bytes, and their results borrow.
std::string encode_beat(const Beat& beat);
std::optional<Beat> decode_beat(std::string_view bytes);
std::string encode_frame(const Frame& frame);
std::optional<Frame> decode_frame(std::string_view bytes);
std::string encode_mark_id(std::uint64_t id);
std::optional<std::uint64_t> decode_mark_id(std::string_view bytes);
// In a stream, each entry is written as a text.
std::string encode_entry(const Entry& entry);
std::optional<Entry> decode_entry(std::string_view bytes);

}  // namespace weir::failover
