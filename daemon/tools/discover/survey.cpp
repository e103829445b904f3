#include "discover/survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/json_writer.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/value_text.h"
#include "codec/cell_text.h"
#include "codec/csv.h"
#include "expr/syntax.h"

namespace weir::discover {
namespace {

using plan::Format;

constexpr std::size_t kLongestPath = 200;
constexpr std::size_t kMostFieldsOfTopic = 200;

bool is_collection(const codec::Read& read) {
  return read && (read->is(Type::kMap) || read->is(Type::kList));
}

bool is_senml_pack(Value document) {
  const auto has = [&](std::initializer_list<std::string_view> labels) {
    return std::ranges::any_of(document.as_list(), [&](Value entry) {
      return std::ranges::any_of(labels,
                                 [&](auto label) { return !entry.member(label).is_absent(); });
    });
  };
  return document.is(Type::kList) && has({"n", "bn", "0", "-2"}) &&
         has({"v", "vs", "vb", "s", "2", "3", "4"});
}

// How many figures a line of nothing else holds. Two could be one number with a decimal comma.
std::size_t count_figures(std::string_view text) {
  const char separator = text.find(';') == std::string_view::npos ? ',' : ';';
  codec::CsvParser parser(separator, 0);
  const bool is_row =
      parser.feed(codec::take_line(text)) && std::ranges::all_of(parser.cells(), codec::is_figure);
  return is_row && parser.cells().size() > (separator == ',' ? 2U : 1U) ? parser.cells().size() : 0;
}

std::string_view kind_of(Value value) {
  if (value.is(Type::kList)) {
    return !value.as_list().empty() && value.as_list().front().is(Type::kMap) ? "list of objects"
                                                                              : "list";
  }
  if (value.is(Type::kText)) {
    return to_number(value).is_null() ? "text" : "number as text";
  }
  if (value.is_number()) {
    return "number";
  }
  if (value.is(Type::kBool)) {
    return "boolean";
  }
  return value.is(Type::kTime) ? "time" : "null";
}

}  // namespace

void Range::add(double number) { add({1, number, number}); }

void Range::add(const Range& other) {
  if (other.count > 0) {
    least = count == 0 ? other.least : std::min(least, other.least);
    greatest = count == 0 ? other.greatest : std::max(greatest, other.greatest);
    count += other.count;
  }
}

void FieldFacts::add(const FieldFacts& other) {
  count += other.count;
  kinds.insert(other.kinds.begin(), other.kinds.end());
  numbers.add(other.numbers);
  for (const std::string& example : other.examples) {
    if (examples.size() <= kExamples) {
      examples.insert(example);
    }
  }
  lag.add(other.lag);
  live_count += other.live_count;
  lacks_zone = lacks_zone || other.lacks_zone;
}

void Survey::take(const codec::Captured& message) {
  const std::string_view root = message.topic.substr(0, message.topic.find('/'));
  if (message.payload.empty() || root == kOwnRoot || root.starts_with('$')) {
    return;
  }
  first_ = messages_++ == 0 ? message.time : std::min(first_, message.time);
  last_ = std::max({last_, first_, message.time});
  auto found = topics_.find(message.topic);
  if (found == topics_.end() && topics_.size() == kMostTopics) {
    ++left_out_;
    return;
  }
  TopicFacts& topic =
      (found == topics_.end() ? topics_.try_emplace(std::string(message.topic)).first : found)
          ->second;
  ++topic.messages;
  topic.retained += message.retain ? 1 : 0;
  if (!message.retain) {
    // Radios and bridges repeat one reading at once, which says nothing of the rate.
    if (const Duration pause = message.time - topic.last.value_or(message.time);
        pause >= 50 * kMillisecond) {
      topic.pauses.add(to_seconds(pause));
      topic.paused += to_seconds(pause);
    }
    topic.last = std::max(topic.last.value_or(message.time), message.time);
  }

  const Arena::Scope scope(arena_);
  codec::Reading reading{source_, json_, arena_, message.time, remarks_};
  const codec::Read whole = decode(message, topic, reading);
  if (!whole) {
    ++topic.unreadable;
    return;
  }
  topic.is_bare = !is_collection(whole);
  for (const Value record : whole->is(Type::kList) ? whole->as_list() : std::span(&*whole, 1)) {
    note_record(record, message, topic);
  }
}

// Tries each format that could read it, the strictest first, and sets the topic's.
codec::Read Survey::decode(const codec::Captured& message, TopicFacts& topic,
                           codec::Reading& reading) {
  const std::string_view payload = message.payload;
  codec::Read read = Value();
  const auto reads_as = [&](Format format, codec::FormatReader reader) {
    remarks_.clear();
    const codec::Read tried = reader(payload, reading);
    const bool fits = is_collection(tried) && remarks_.empty() && *tried != Value::list({});
    if (fits) {
      read = tried;
      topic.format = format;
    }
    return fits;
  };
  source_.columns.clear();
  if (message.topic.starts_with("spBv1.0/")) {
    topic.format = Format::kSparkplug;
    return sparkplug_.read(message.topic, payload, message.time, reading);
  }
  const bool is_text = is_utf8(payload);
  if (is_text ? reads_as(Format::kAuto, codec::read_auto)
              : reads_as(Format::kCbor, codec::read_cbor) ||
                    reads_as(Format::kMsgpack, codec::read_msgpack)) {
    if (is_senml_pack(*read)) {
      reads_as(Format::kSenml, codec::read_senml);
    }
    return read;
  }
  if (!is_text) {
    return Unreadable();
  }
  topic.unnamed_columns = std::min(count_figures(payload), kMostFieldsOfTopic);
  for (std::size_t column = 1; column <= topic.unnamed_columns; ++column) {
    source_.columns.push_back(fmt::format("column{}", column));
  }
  const codec::Read plain = codec::read_auto(payload, reading);
  const bool has_separator = payload.find_first_of(",;\t") != std::string_view::npos;
  return plain && !is_collection(plain) &&
                 (reads_as(Format::kInflux, codec::read_influx) ||
                  (has_separator && reads_as(Format::kCsv, codec::read_csv)))
             ? read
             : plain;
}

void Survey::note_record(Value record, const codec::Captured& message, TopicFacts& topic) {
  if (topic.format != Format::kSenml && topic.format != Format::kSparkplug) {
    note(record.is(Type::kMap) ? "" : "value", record, message, topic);
    return;
  }
  const std::string_view label = topic.format == Format::kSenml ? "name" : "metric";
  if (const Value name = record.member(label); !name.is_null()) {
    note(fmt::format("value where {} = {}", label, to_json(name)), record.member("value"), message,
         topic);
  }
  note("time", record.member("time"), message, topic);
}

void Survey::note(const std::string& path, Value value, const codec::Captured& message,
                  TopicFacts& topic) {
  if (path.size() > kLongestPath) {
    return;
  }
  if (value.is(Type::kMap)) {
    for (const Member& member : value.as_map()) {
      const std::string name = expr::to_text(expr::Node::field(std::string(member.name)));
      note(path.empty() ? name : fmt::format("{}.{}", path, name), member.value, message, topic);
    }
    return;
  }
  if (!topic.fields.contains(path)) {
    if (fields_ == kMostFields || topic.fields.size() == kMostFieldsOfTopic) {
      return;
    }
    ++fields_;
  }
  FieldFacts& field = topic.fields[path];
  ++field.count;
  field.kinds.insert(kind_of(value));
  if (const Value number = to_number(value); number.is_number()) {
    field.numbers.add(number.number());
  } else if (value.is(Type::kText) && field.examples.size() <= FieldFacts::kExamples) {
    field.examples.insert(printable(value.as_text(), 32));
  }
  if (message.retain) {
    return;
  }
  ++field.live_count;
  if (const auto reading = read_time(value);
      reading && reading->time > 365 * kDay && std::abs(message.time - reading->time) < kDay) {
    field.lag.add(to_seconds(message.time - reading->time));
    field.lacks_zone = field.lacks_zone || reading->zone_assumed;
  }
}

}  // namespace weir::discover
