#include "console/test_entry.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/json_parser.h"
#include "base/text.h"
#include "base/time_text.h"
#include "config/environment.h"

namespace weir::console {
namespace {

constexpr std::size_t kMostExpected = 2000;

bool is_printable(std::string_view text) { return printable(text, text.size()) == text; }

std::string yaml_text(std::string_view text) {
  const std::string inert = config::protect_from_substitution(text);
  return is_printable(inert) ? "'" + absl::StrReplaceAll(inert, {{"'", "''"}}) + "'"
                             : to_json(Value::text(inert));
}

std::string yaml_name(std::string_view name) {
  const bool is_word = !name.empty() && !equal_ignoring_case(name, "null") &&
                       to_lower(name).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") ==
                           std::string::npos;
  return is_word ? std::string(name) : yaml_text(name);
}

std::string flow_yaml(Value value) {
  std::vector<std::string> parts;
  if (value.is(Type::kList)) {
    std::ranges::transform(value.as_list(), std::back_inserter(parts), flow_yaml);
    return fmt::format("[{}]", fmt::join(parts, ", "));
  }
  if (!value.is(Type::kMap)) {
    return value.is(Type::kText) ? yaml_text(value.as_text()) : to_json(value);
  }
  for (const Member& member : value.as_map()) {
    // No YAML key here can be empty, and an expectation may leave a field out.
    if (!member.name.empty()) {
      parts.push_back(yaml_name(member.name) + ": " + flow_yaml(member.value));
    }
  }
  return fmt::format("{{{}}}", fmt::join(parts, ", "));
}

class Expectations final : public engine::Sink {
 public:
  explicit Expectations(Time start) : start_(start) {}

  void publish(const engine::Publication& out) override {
    // A test passes over these.
    if (out.is_announcement || out.is_upkeep) {
      return;
    }
    if (++count_ <= kMostExpected) {
      text_ +=
          fmt::format("\n      - {{at: {}, topic: {}{}}}", format_duration(out.at.wall - start_),
                      yaml_text(out.topic), payload_of(out));
    }
  }
  void warn(std::string_view /*message*/) override {}

  std::size_t count() const { return count_; }
  std::string text() const { return text_.empty() ? " []" : text_; }

 private:
  std::string payload_of(const engine::Publication& out) {
    if (has_hidden_payload(out)) {
      return "";
    }
    const Arena::Scope scope(arena_);
    const auto parsed = parser_.parse(out.payload, arena_);
    if (!out.is_json || !parsed) {
      return is_utf8(out.payload) ? ", payload: " + yaml_text(out.payload) : "";
    }
    if (!out.is_notice || parsed->member("state").is_null()) {
      return ", payload: " + flow_yaml(*parsed);
    }
    // The rest of a notice would break the test at every harmless edit.
    std::vector<Member> gist;
    for (const std::string_view name : {"state", "severity", "reason", "message"}) {
      if (!parsed->member(name).is_null()) {
        gist.push_back({name, parsed->member(name)});
      }
    }
    return ", payload: " + flow_yaml(Value::map(gist));
  }

  Time start_;
  std::size_t count_ = 0;
  std::string text_;
  JsonParser parser_{1024};
  Arena arena_;
};

}  // namespace

Result<std::string> test_entry(const std::shared_ptr<const plan::Plan>& plan,
                               std::span<const Arrived> messages, Time until,
                               const std::string& name) {
  std::string inputs;
  const Time start = messages.front().time;
  for (const Arrived& message : messages) {
    inputs += fmt::format("\n      - {{at: {}, topic: {}, {}{}}}",
                          format_duration(message.time - start), yaml_text(message.topic),
                          is_printable(message.payload)
                              ? "payload: " + yaml_text(message.payload)
                              : "payload_base64: " + yaml_text(absl::Base64Escape(message.payload)),
                          message.retain ? ", retain: true" : "");
  }
  until = std::max(messages.back().time, until);
  Expectations expected(start);
  run_capture(plan, messages, start, until, expected);
  if (expected.count() > kMostExpected) {
    return Error{fmt::format("that would expect {} messages, and {} is the most; stop sooner",
                             expected.count(), kMostExpected)};
  }
  return fmt::format("  - name: {}\n    start: {}\n    input:{}\n    until: {}\n    expect:{}\n",
                     yaml_text(name), format_time(start), inputs, format_duration(until - start),
                     expected.text());
}

}  // namespace weir::console
