// One message waiting to be published, and the bytes it is queued and stored as.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "store/segment.h"

namespace weir::store {

// Orders outputs. A replay of the same inputs gives the same tickets.
struct Ticket {
  Position position = 0;      // Of the input that brought it on.
  std::uint32_t ordinal = 0;  // Among that input's outputs.

  auto operator<=>(const Ticket&) const = default;
};

// What is known of the record that an output was made from.
struct Provenance {
  std::string_view key;
  Time time = 0;
  bool revision = false;
};

struct Output {
  Ticket ticket;
  std::string_view sink;  // The name of a broker, of a plugin's output, or of the history.
  std::string_view topic;
  std::string_view payload;
  int qos = 1;
  bool retain = false;
  bool notice = false;
  Time expires = kNever;                 // Steady.
  std::optional<Provenance> provenance;  // Brokers have no use for it.
  std::optional<Time> made;              // By the wall clock. Format 1 did not store it.
  // The same for all notices of one alert and key through one output. It is stored with `made`,
  // and is 0 where it is not known.
  std::uint64_t alarm = 0;
  // A switch's command. It is queued as a notice, and replaces those of its `alarm` that wait.
  bool command = false;
  // Only in a snapshot: it was confirmed, and is kept in case an earlier one arrives after it.
  bool ahead = false;
};

std::string encode_output(const Output& output);
// Borrows from the bytes. Nothing if they are damaged.
std::optional<Output> decode_output(std::string_view bytes);

// The property `weir-id`. It covers the topic and the payload, so one id always means the same
// bytes, even where a power cut has made two inputs share a position. `seed` keeps the ids of two
// daemons apart.
std::string weir_id(const Output& output, std::uint64_t seed);

}  // namespace weir::store
