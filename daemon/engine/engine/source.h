// Turns a source's payloads into timed records, and hands them to the pipelines that read it.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "codec/decoder.h"
#include "codec/stateful_decoder.h"
#include "engine/engine.h"
#include "engine/outlet.h"
#include "engine/recent_table.h"
#include "engine/sharing.h"

namespace weir::engine {

struct Inlet;
class Source;

// What is worth remembering about one topic for one source.
struct Match {
  struct Level {
    Slot slot;
    std::uint16_t offset;
    std::uint16_t size;
  };

  Source* source = nullptr;
  absl::InlinedVector<Level, 2> levels;
  RecentTable::Position seen = UINT64_MAX;  // No table holds this one.
  // For each reader whose key the topic alone decides, that key, as of `keys_forgotten`.
  absl::InlinedVector<Key*, 2> keys;
  std::uint64_t keys_forgotten = 0;
};

class Source {
 public:
  Source(const plan::Source& plan, World& world, JsonParser& json);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source() = default;

  const plan::Source& plan() const { return plan_; }
  Outlet& outlet() { return outlet_; }
  void add_reader(const Inlet& inlet);
  // Once every pipeline has all its inputs.
  void connect();
  // See Engine::quarantine.
  void set_quarantined(bool quarantined) { quarantined_ = quarantined; }

  // Fills `match`, if this source wants the topic.
  bool match(std::string_view topic, Match& match);
  void take(const Message& message, Match& match);
  void take(const Row& row);
  std::optional<Time> time_of(const Row& row);
  // The time in one of its records, if that is believed while the gateway's clock says `wall`.
  std::optional<Time> believed_time(const Record& record, Time wall);
  void set_connected(std::size_t broker, bool connected);
  // Does what is due, and lowers the world's `sources_due` to what is next.
  void fire();

  SourceStats stats() const;
  void save(Save what, StateSink& rows);
  bool restore(const RowName& row, std::string_view bytes);
  void restored();

 private:
  struct Reader {
    const Inlet* inlet;
    bool keyed_by_topic;
  };

  codec::Decoder::Records decode(const Row& row);
  codec::Decoder::Records decode_with_state(const Message& message);
  void note_next_request();
  // Remembers the payload as the topic's last, and says whether to read it.
  bool is_news(const Message& message, Match& match);
  bool fits(std::string_view topic, std::string_view payload);
  std::string_view row_topic(const Record& record);
  // Gives a record its header and computed fields. Its time is its arrival if it has none.
  void complete(Record& record, Flags flags, Time arrival);
  std::optional<Time> own_time(const Record& record);
  bool is_believable(Duration ahead) const {
    return ahead <= plan_.max_ahead && -ahead <= plan_.max_behind;
  }
  void read_own_time(Record& record, bool believe);
  // The hash of what a record shares with those that `dedupe` compares it to.
  std::uint64_t dedupe_scope(const Record& record);
  bool is_duplicate(const Record& record);
  void hand_on(std::span<Record> records, bool believe_times, std::span<Key*> keys);

  const plan::Source& plan_;
  World& world_;
  codec::Decoder decoder_;
  std::unique_ptr<codec::StatefulDecoder> stateful_;  // Null for most formats.
  Outlet outlet_;
  std::vector<Reader> readers_;
  Sharing sharing_{world_};
  RecentTable seen_;    // Topic to the hash of its last payload.
  RecentTable values_;  // Scope and `dedupe` value to when it came.
  std::vector<std::string_view> named_;
  std::string scratch_;
  std::uint64_t messages_ = 0;
  std::uint64_t records_ = 0;
  std::uint64_t evicted_ = 0;
  std::uint64_t messages_saved_ = 0;
  bool warned_of_zone_ = false;
  bool quarantined_ = false;
};

}  // namespace weir::engine
