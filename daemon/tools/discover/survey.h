// What has been seen on each topic: its format, its fields and its rate.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "codec/capture.h"
#include "codec/formats.h"
#include "codec/sparkplug_tracker.h"
#include "plan/plan.h"

namespace weir::discover {

// Results are published under it, so what is there already is no input.
inline constexpr std::string_view kOwnRoot = "weir";

struct Range {
  void add(double number);
  void add(const Range& other);

  std::uint64_t count = 0;
  double least = 0;
  double greatest = 0;
};

struct FieldFacts {
  static constexpr std::size_t kExamples = 4;

  void add(const FieldFacts& other);

  std::uint64_t count = 0;
  std::set<std::string_view> kinds;  // As people call them.
  Range numbers;
  std::set<std::string> examples;  // Of text; one more than kExamples means that there are others.
  Range lag;                       // Seconds from its time to its arrival, if that is under a day.
  std::uint64_t live_count = 0;    // The messages that `lag` was measured on.
  bool lacks_zone = false;
};

// By the expression that reads the field.
using Fields = std::map<std::string, FieldFacts, std::less<>>;

struct TopicFacts {
  plan::Format format = plan::Format::kAuto;
  std::size_t unnamed_columns = 0;  // Of CSV without a header.
  bool is_bare = false;             // It carries one value, and no object.
  std::uint64_t messages = 0;
  std::uint64_t retained = 0;
  std::uint64_t unreadable = 0;
  std::optional<Time> last;
  Range pauses;  // Seconds between its messages, bursts aside.
  double paused = 0;
  Fields fields;
};

class Survey {
 public:
  static constexpr std::size_t kMostTopics = 20'000;
  static constexpr std::size_t kMostFields = 200'000;  // Over all topics.

  void take(const codec::Captured& message);

  const std::map<std::string, TopicFacts, std::less<>>& topics() const { return topics_; }
  std::uint64_t messages() const { return messages_; }
  Duration span() const { return last_ - first_; }
  // Messages of topics beyond the limit.
  std::uint64_t left_out() const { return left_out_; }

 private:
  codec::Read decode(const codec::Captured& message, TopicFacts& topic, codec::Reading& reading);
  void note_record(Value record, const codec::Captured& message, TopicFacts& topic);
  void note(const std::string& path, Value value, const codec::Captured& message,
            TopicFacts& topic);

  std::map<std::string, TopicFacts, std::less<>> topics_;
  std::uint64_t messages_ = 0;
  std::uint64_t left_out_ = 0;
  std::size_t fields_ = 0;
  Time first_ = 0;
  Time last_ = 0;

  plan::Source source_;
  JsonParser json_{plan::Limits().depth};
  codec::sparkplug::NodeTracker sparkplug_{std::nullopt};
  Arena arena_;
  std::vector<Unreadable> remarks_;
};

}  // namespace weir::discover
