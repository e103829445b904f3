// What each broker should retain of the alerts' notices.
//
// A broker keeps one message for a topic, and a late subscriber takes it for the state of an alarm.
// So for each alarm and each retained output, this notes the last notice and its topic: a *use*.
// Three rules follow from the uses:
//
// - A topic that two alarms use retains nothing, as one's clear would hide the other's raise.
//   `retain: true` overrides that.
// - A raise is erased from a topic that its alarm has left, as its clear would never come there.
// - A broker that holds anything else than the uses say can be corrected.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/pieces.h"
#include "engine/corrections.h"
#include "engine/key.h"
#include "engine/outlet.h"
#include "engine/retained_uses.h"

namespace weir::engine {

class AlertRegistry;
class AlertHandle;

class RetainedNotices {
 public:
  // The notice that a topic should hold.
  struct Wanted {
    std::uint64_t hash = 0;  // Of its payload.
    bool raised = false;
    bool expired = false;  // It may stay where it is, but is not sent again.
  };

  RetainedNotices(World& world, AlertRegistry& board);
  // Once the board has every alert.
  void connect();

  // The record with this sequence number is a notice of that alarm.
  void expect(const AlertHandle& handle, Key& key, std::uint64_t sequence);
  // Takes a notice that is about to be retained, and may turn its `retain` off. Says whether to
  // publish it.
  bool admit(Publication& notice, const Record& record, const Layout& layout, Resend resend);
  void forget(const Key& key);
  // Before a reload: erases the raises on outputs that `next` does not have.
  void yield_to(const RetainedNotices& next);

  // State may have been lost, so each broker may retain notices of which there is no use.
  void doubt();
  void correct(std::size_t broker, const Corrections& corrections);

  std::optional<Wanted> wanted(std::size_t broker, std::string_view topic) const;
  bool is_used(std::size_t broker, std::string_view topic) const {
    return uses_.is_used(broker, topic);
  }
  // Shows each used topic once, in order.
  void for_each_topic(std::size_t broker,
                      const std::function<void(std::string_view)>& visit) const {
    uses_.for_each_topic(broker, visit);
  }
  bool is_trusted(std::size_t broker) const { return brokers_[broker].trust == Trust::kTrusted; }
  // From `doubt` until the broker has been corrected.
  bool is_in_doubt(std::size_t broker) const { return brokers_[broker].trust == Trust::kDoubted; }
  // Whether a doubted broker could not be read, and keys have appeared since it was last corrected.
  bool has_new_keys_for(std::size_t broker) const;
  // Whether a raise that holds may lie on a topic without a use. Visits every key.
  bool may_miss_a_raise() const;

  void save(StateSink& rows) const;
  bool restore(std::string_view bytes);
  void save(const Key& key, PieceWriter& pieces) const { uses_.save(key, pieces); }
  void restore(Key& key, PieceReader& pieces);
  // Finds the uses of a state that was saved without them.
  void restored();
  std::size_t bytes(const Key& key) const { return uses_.bytes(key); }

 private:
  using Place = RetainedUses::Place;
  using Owner = RetainedUses::Owner;
  using Use = RetainedUses::Use;

  // The numbers are part of the stored format.
  enum class Trust : std::uint8_t { kTrusted, kDoubted, kUnread };

  struct BrokerState {
    Trust trust = Trust::kTrusted;
    std::uint64_t swept_keys = 0;  // The topics of the keys up to this number have been erased.
  };

  // Takes the place of `admit` while an alarm is asked for its last notice.
  using Diversion = std::function<bool(Publication& notice, const Place& place)>;

  std::optional<Owner> owner_of(const Publication& notice, const Record& record,
                                const Layout& layout);
  bool has_expired(const Use& use) const;

  bool admit_erasure(const Publication& notice, const Owner& owner, const Place& place);
  void leave(const Use& last, std::string_view next_topic);
  void note(const Publication& notice, const Owner& owner, const Place& place);

  void ask(const AlertHandle& handle, Key& key, Resend resend, Diversion diversion);
  void restate(const Use& use);
  void erase_unused(std::size_t broker, std::uint64_t after_key,
                    const std::function<bool(std::string_view)>& selects);
  void publish(const Place& place, std::string_view topic, std::string_view payload,
               std::optional<Time> at = std::nullopt);

  World& world_;
  AlertRegistry& board_;
  std::map<std::uint64_t, Place> places_;  // By meaning.
  absl::flat_hash_map<const plan::Output*, const Place*> place_of_;
  absl::flat_hash_map<std::uint64_t, const AlertHandle*> handles_;  // By meaning.
  RetainedUses uses_;
  std::vector<BrokerState> brokers_;
  bool untraced_ = false;  // A notice was retained whose alarm could not be told.
  bool restored_ = false;

  Owner expected_;
  std::uint64_t expected_sequence_ = 0;
  Moment expected_at_;
  Diversion diversion_;
};

}  // namespace weir::engine
