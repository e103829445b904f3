// Remembers the last messages taken from a broker, to tell a redelivery from a message that never
// arrived.
//
// The DUP flag alone cannot: it is also set on a message that was sent into a dead connection. A
// repeat has the flag, and the packet id, topic and payload of a recent message. Once a broker has
// been seen to number its packets afresh, an id proves nothing; see `input/first_deliveries.h`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "store/rows.h"

namespace weir::store {

// For one broker's session.
class RedeliveryFilter {
 public:
  // Acknowledgements can lag thousands behind, and packet ids come round after 65,535.
  static constexpr std::size_t kWindow = 60'000;
  // A broker that renumbers has far fewer unacknowledged: RabbitMQ has 10.
  static constexpr std::size_t kLongestRun = 1000;

  using Content = std::uint64_t;  // Stands for a topic and payload.
  // Whether some contents are those of the last messages, of a stretch that ends earlier, or
  // neither.
  enum class Fit : std::uint8_t { kEnd, kEarlier, kNone };

  static Content content_of(std::string_view topic, std::string_view payload);
  static std::uint16_t id_after(std::uint16_t packet_id);

  // False for a repeat. A `packet_id` of 0 stands for QoS 0, which is never redelivered.
  bool admit(std::uint16_t packet_id, bool duplicate, std::string_view topic,
             std::string_view payload);
  // Whether `admit` would take this message, if it is flagged, for a repeat.
  bool knows(std::uint16_t packet_id, std::string_view topic, std::string_view payload) const;
  // Whether the id follows that of the last message.
  bool comes_next(std::uint16_t packet_id) const;
  // These look at the last `kLongestRun` messages.
  Fit fit_of(std::span<const Content> run) const;
  std::size_t count_of(Content content) const;
  // Messages may be missing here, as input was lost.
  void note_gap();
  // Whether a flagged message is one that was taken around a recent gap, where order proves
  // nothing.
  bool knows_near_gap(std::uint16_t packet_id, std::string_view topic,
                      std::string_view payload) const;
  // The broker has forgotten the session.
  void clear();

  void save(std::string_view broker, bool full, Rows& rows);
  // False if the row is damaged.
  bool restore(const Row& row);
  // Whose filter a saved row belongs to.
  static std::string_view broker_of(const Row& row);

 private:
  // The newest has the age 0. Requires an age below the ring's size.
  std::uint64_t entry_at(std::size_t age) const;
  // The age of the last message, which is 1 if a gap follows it.
  std::size_t last_age() const;
  bool has_renumbered() const;
  void add(std::uint64_t entry);

  // Each entry is a content, with the packet id in its low 16 bits. It grows up to the window.
  std::vector<std::uint64_t> ring_;
  std::uint64_t added_ = 0;
  std::uint64_t added_at_save_ = 0;
  std::size_t blocks_at_save_ = 0;
};

}  // namespace weir::store
