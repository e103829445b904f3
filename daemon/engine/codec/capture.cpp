#include "codec/capture.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/json_text.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/topic.h"
#include "base/value_text.h"

namespace weir::codec {
namespace {

constexpr std::string_view kNotUtf8 =
    "it is not UTF-8; save the file as UTF-8, or name its encoding with --encoding";

// Each member's JSON, as written; empty if the line has none.
struct LineMembers {
  std::string_view tst;
  std::string_view topic;
  std::string_view payload;
  std::string_view payload_base64;
  std::string_view payloadlen;
  std::string_view retain;
};

constexpr auto kLineMembers =
    std::to_array<std::pair<std::string_view, std::string_view LineMembers::*>>({
        {R"("tst")", &LineMembers::tst},
        {R"("topic")", &LineMembers::topic},
        {R"("payload")", &LineMembers::payload},
        {R"("payload_base64")", &LineMembers::payload_base64},
        {R"("payloadlen")", &LineMembers::payloadlen},
        {R"("retain")", &LineMembers::retain},
    });

// A strict parser will not do: mosquitto_sub writes a payload's bytes as they are, UTF-8 or not,
// and an embedded payload must reach the engine as it was spelled.
std::optional<LineMembers> split_line(std::string_view rest) {
  if (take_token(rest) != "{") {
    return std::nullopt;
  }
  LineMembers members;
  std::string_view separator = ",";
  while (separator == ",") {
    const std::string_view name = take_token(rest);
    const bool named = name.starts_with('"') && take_token(rest) == ":";
    const std::string_view value = take_value(rest);
    if (!named || value.empty()) {
      return std::nullopt;
    }
    for (const auto& [known, member] : kLineMembers) {
      if (name == known) {
        members.*member = value;
      }
    }
    separator = take_token(rest);
  }
  return separator == "}" && trim(rest).empty() ? std::optional(members) : std::nullopt;
}

bool unquote(std::string_view json, std::string& out) {
  out.clear();
  return json.starts_with('"') && append_unquoted(out, json);
}

std::optional<Time> arrival_of(std::string_view tst, DateOrder order, std::string& text) {
  if (!unquote(tst, text)) {
    text = tst;
  }
  const std::optional<TimeReading> reading = read_time(Value::text(text), {.date_order = order});
  return reading ? std::optional(reading->time) : std::nullopt;
}

Result<std::string_view> payload_of(const LineMembers& line, std::string& bytes) {
  if (!line.payload_base64.empty()) {
    std::string encoded;
    if (!unquote(line.payload_base64, encoded) || !absl::Base64Unescape(encoded, &bytes)) {
      return Error{"`payload_base64` is not base64"};
    }
    return std::string_view(bytes);
  }
  if (line.payload.empty()) {
    return Error{"it has no `payload`"};
  }
  const Value length = parse_number(line.payloadlen);
  if (line.payload == "null" && length == Value::integer(0)) {
    return std::string_view();
  }
  if (!line.payload.starts_with('"')) {
    return line.payload;
  }
  if (!unquote(line.payload, bytes)) {
    return Error{"`payload` has a bad escape"};
  }
  // `%J` embeds a payload that is itself a JSON string; only the length tells it from plain text.
  const bool had_quotes = length == Value::integer(std::ssize(line.payload));
  return had_quotes ? line.payload : std::string_view(bytes);
}

// A payload that is not UTF-8 is either the device's own bytes, or text that an editor has saved in
// another encoding. Its stated length or a control character shows it to be the first.
bool is_as_sent(std::string_view payload, const LineMembers& line) {
  const auto is_binary = [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' '); };
  return parse_number(line.payloadlen) == Value::integer(std::ssize(payload)) ||
         is_utf8(line.payload) || std::ranges::any_of(payload, is_binary);
}

}  // namespace

bool looks_like_capture(std::string_view line) {
  const std::optional<LineMembers> members = split_line(line);
  return members && !members->topic.empty() &&
         !(members->tst.empty() && members->payload.empty() && members->payload_base64.empty());
}

Result<Captured> CaptureReader::read(std::string_view line) {
  const std::optional<LineMembers> members = split_line(line);
  if (!members) {
    return Error{"it is not a JSON object with `tst`, `topic` and `payload`"};
  }
  if (members->tst.empty()) {
    return Error{"it has no `tst`"};
  }
  const std::optional<Time> time = arrival_of(members->tst, date_order_, time_);
  if (!time) {
    return Error{needs_date_order(Value::text(time_))
                     ? "`tst` may have the day or the month first; give --date-order"
                     : "`tst` is not a time: " + printable(members->tst)};
  }
  if (!unquote(members->topic, topic_)) {
    return Error{"it has no `topic` that is text"};
  }
  if (!is_utf8(topic_)) {
    return Error{std::string(kNotUtf8)};
  }
  if (const Status valid = check_topic(topic_); !valid) {
    return valid.error();
  }
  const Result<std::string_view> payload = payload_of(*members, payload_);
  if (!payload) {
    return payload.error();
  }
  if (!is_as_sent(*payload, *members)) {
    return Error{std::string(kNotUtf8)};
  }
  return Captured{*time, topic_, *payload, members->retain == "true" || members->retain == "1"};
}

void append_capture(std::string& out, const Captured& message, const CaptureExtras& extras) {
  JsonWriter json(out);
  json.begin_object();
  json.key("tst").time(message.time);
  if (!extras.pipeline.empty()) {
    json.key("pipeline").text(extras.pipeline);
  }
  json.key("topic").text(message.topic);
  json.key("qos").integer(extras.qos);
  json.key("retain").boolean(message.retain);
  if (extras.payload_is_json) {
    json.key("payload").raw(message.payload);
  } else if (is_utf8(message.payload)) {
    json.key("payload").text(message.payload);
  } else {
    json.key("payload_base64").text(absl::Base64Escape(std::string(message.payload)));
  }
  json.end_object();
  out += '\n';
}

}  // namespace weir::codec
