// The messages that contacts got in a run, and how two runs differ in them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/json_writer.h"
#include "engine/sink.h"

namespace weir::explain {

struct MessageLog {
  // Further ones are only counted.
  static constexpr std::size_t kMostMessages = 100'000;

  struct Entry {
    Time time = 0;
    std::string contact;
    std::string title;
    std::string policy;
  };

  // Takes the event `notified` of the alarm log.
  void add(const engine::LogEvent& event);

  std::vector<Entry> entries;
  std::uint64_t left_out = 0;
};

// A message is the same if that contact gets it at that time, under that title. Writes
// `{same, added, spared, left_out, changes}`, with the first `limit` changes by time.
void write_message_comparison(const MessageLog& before, const MessageLog& after, std::size_t limit,
                              JsonWriter& json);

}  // namespace weir::explain
