// The periods in which alerts were raised, and how two lists of them differ.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/tracer.h"
#include "explain/messages.h"

namespace weir::explain {

struct Episode {
  std::string pipeline;
  std::string alert;
  std::string key;
  Time since = 0;  // When its condition began.
  Time raised = 0;
  Time cleared = kNever;
  plan::Severity severity = plan::Severity::kInfo;  // The highest.
  std::string message;                              // The first.
  bool by_silence = false;
};

// Writes an object.
void write_episode(const Episode& episode, JsonWriter& json);

class EpisodeLog final : public engine::Tracer {
 public:
  // Further ones are only counted.
  static constexpr std::size_t kMostEpisodes = 100'000;

  bool follows(const engine::Spot& spot) override;
  void emitted(const engine::Spot& spot, const Record& record) override;
  void notified(const engine::LogEvent& event) override { messages_.add(event); }

  const std::vector<Episode>& episodes() const { return episodes_; }
  std::uint64_t left_out() const { return left_out_; }
  const MessageLog& messages() const { return messages_; }

 private:
  std::vector<Episode> episodes_;
  std::map<std::pair<std::string, std::string>, std::size_t> open_;  // By alert and key.
  std::uint64_t left_out_ = 0;
  MessageLog messages_;
};

// Two episodes of one alert and key are the same trouble if they overlap, from `since` to the
// clear. Writes `{same, new, gone, moved, left_out, changes, messages}`, with the first `limit`
// changes by time.
void write_comparison(const EpisodeLog& before, const EpisodeLog& after, std::size_t limit,
                      JsonWriter& json);

}  // namespace weir::explain
