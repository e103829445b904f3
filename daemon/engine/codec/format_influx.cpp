// InfluxDB's line protocol: `measurement,tag=a field=1.5,count=2i 1773130500000000000`.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/digits.h"
#include "base/json_text.h"
#include "base/text.h"
#include "base/time_text.h"
#include "base/value_text.h"
#include "codec/binary.h"
#include "codec/growing.h"

namespace weir::codec {
namespace {

Result<Value> influx_scalar(std::string_view text) {
  constexpr auto kTrue = std::to_array<std::string_view>({"t", "T", "true", "True", "TRUE"});
  constexpr auto kFalse = std::to_array<std::string_view>({"f", "F", "false", "False", "FALSE"});
  const std::string_view digits = text.substr(0, text.size() - 1);
  if (const auto number = text.ends_with('i') ? parse_digits<std::int64_t>(digits) : std::nullopt) {
    return Value::integer(*number);
  }
  if (const auto number =
          text.ends_with('u') ? parse_digits<std::uint64_t>(digits) : std::nullopt) {
    return unsigned_value(*number);
  }
  if (const Value number = parse_number(text); !number.is_null() || spells_non_finite(text)) {
    return number.is_null() ? number : Value::real(number.number());
  }
  if (const bool truth = std::ranges::count(kTrue, text) > 0;
      truth || std::ranges::count(kFalse, text) > 0) {
    return Value::boolean(truth);
  }
  return Error{"`" + printable(text, 40) + "` is no number, boolean or quoted string"};
}

class InfluxParser {
 public:
  InfluxParser(std::string_view payload, Reading& reading) : rest_(payload), reading_(reading) {}

  Value points() {
    Growing<Value> points(reading_.arena);
    for (std::size_t line = 1; !rest_.empty(); ++line) {
      std::string_view start = rest_;
      if (const std::string_view text = trim(take_line(start));
          text.empty() || text.starts_with('#')) {
        rest_ = start;
      } else if (const Result<Value> read = point()) {
        points.add(*read);
      } else {
        reading_.remark(Drop::kUnreadable, fmt::format("invalid line protocol in line {}: {}", line,
                                                       read.error().message));
        rest_ = start;
      }
    }
    return Value::list(points.items());
  }

 private:
  bool skip(char c) {
    const bool found = rest_.starts_with(c);
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }

  bool skip_spaces() {
    const std::size_t count = std::min(rest_.find_first_not_of(" \t"), rest_.size());
    rest_.remove_prefix(count);
    return count > 0;
  }

  // Up to one of `ends`. A backslash escapes only one of `escapable`, and otherwise is itself.
  std::string_view take_until(std::string_view ends, std::string_view escapable) {
    const auto is_escape = [&](std::string_view text, std::size_t at) {
      return text[at] == '\\' && at + 1 < text.size() &&
             escapable.find(text[at + 1]) != std::string_view::npos;
    };
    std::size_t length = 0;
    while (length < rest_.size() && ends.find(rest_[length]) == std::string_view::npos) {
      length += is_escape(rest_, length) ? 2 : 1;
    }
    const std::string_view written = rest_.substr(0, length);
    rest_.remove_prefix(length);
    if (written.find('\\') == std::string_view::npos) {
      return written;
    }
    const std::span<char> plain = reading_.arena.allocate<char>(length);
    std::size_t size = 0;
    for (std::size_t at = 0; at < length; ++at) {
      at += is_escape(written, at) ? 1 : 0;
      plain[size++] = written[at];
    }
    return {plain.data(), size};
  }

  Result<Value> field_value() {
    if (!skip('"')) {
      return influx_scalar(take_until(", \r\n", ""));
    }
    const std::string_view text = take_until("\"", "\"\\");
    return skip('"') ? Result(Value::text(text)) : Error{"a string has no end"};
  }

  Result<Value> point() {
    constexpr std::size_t kUsualMembers = 8;
    Growing<Member> members(reading_.arena, kUsualMembers);
    skip_spaces();
    const std::string_view measurement = take_until(", \r\n", ", ");
    members.add({"measurement", Value::text(measurement)});
    while (skip(',')) {
      const std::string_view name = take_until("=, \r\n", ",= ");
      const std::string_view value = skip('=') ? take_until(", \r\n", ",= ") : "";
      if (name.empty() || value.empty()) {
        return Error{"a tag is not `name=value`"};
      }
      members.add({name, Value::text(value)});
    }
    if (measurement.empty() || !skip_spaces()) {
      return Error{"it needs a measurement, a space and a field"};
    }
    do {
      const std::string_view name = take_until("=, \r\n", ",= ");
      const Result<Value> value =
          !name.empty() && skip('=') ? field_value() : Error{"a field is not `name=value`"};
      if (!value) {
        return value;
      }
      members.add({name, *value});
    } while (skip(','));
    Result<Value> time = timestamp();
    if (!time) {
      return time;
    }
    members.add({"time", *time});
    return map_from(members.items(), reading_.arena);
  }

  Result<Value> timestamp() {
    const bool parted = skip_spaces();
    const std::string_view text = trim(take_line(rest_));
    if (text.empty()) {
      return Value::time(reading_.arrival);
    }
    const std::optional<std::int64_t> count = parse_digits<std::int64_t>(text);
    if (!parted || !count) {
      return Error{"`" + printable(text, 40) + "` is no timestamp"};
    }
    const auto reading = read_time(Value::integer(*count), {reading_.source.time_unit});
    return reading ? Value::time(reading->time) : Value();
  }

  std::string_view rest_;
  Reading& reading_;
};

}  // namespace

Read read_influx(std::string_view payload, Reading& reading) {
  return InfluxParser(without_byte_order_mark(payload), reading).points();
}

}  // namespace weir::codec
