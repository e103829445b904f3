#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/arena.h"
#include "base/json_writer.h"
#include "base/value_text.h"
#include "config/readers.h"
#include "config/values.h"
#include "plan/search.h"

namespace weir::config {
namespace {

constexpr auto kTestInputKeys = std::to_array<Key>({
    safe({"at", kDuration, "", "When it arrives, from `start`; by default with the one before"}),
    safe({"topic", kTopic, "", "The message's topic"}),
    safe({"payload", kAnything, "", "Text, or a map or list that is sent as JSON"}),
    safe({"payload_base64", kText, "", "In place of `payload`: any bytes"}),
    safe({"retain", kBoolean, "false", "Whether the broker had stored it"}),
});
constexpr Keys kTestInputSection{"test_input", "a test's input", kTestInputKeys, "topic"};

constexpr auto kExpectedKeys = std::to_array<Key>({
    safe({"at", kDuration, "", "When it is published, from `start`"}),
    safe({"topic", kTopic, "", "The message's topic"}),
    safe({"payload", kAnything, "", "Only the fields that matter; null matches an absent one"}),
    safe({"retain", kBoolean, "", "Whether it is retained"}),
});
constexpr Keys kExpectedSection{"test_expect", "an expected message", kExpectedKeys, "topic"};

constexpr auto kTestKeys = std::to_array<Key>({
    safe({"name", kText, "", "What the test shows"}),
    safe({"start", kText, "2026-01-01T00:00:00Z", "The time that `at` and `until` count from"}),
    safe({"tables", kAnything, "", "For each table named, rows that stand in for its own"}),
    safe(nested("input", kList, kTestInputSection, "The messages that arrive")),
    safe({"until", kText, "", "How far the clock runs: a duration from `start`, or a time"}),
    safe(nested("expect", kList, kExpectedSection,
                "Every message published, in order within each topic")),
});

std::string read_payload(const Section& input) {
  if (const Section::Given* given = input.find("payload")) {
    input.refuse("payload_base64", "cannot stand beside `payload`");
    const Node& payload = *given->value;
    Arena arena;
    const bool is_json = payload.is(Node::Kind::kMap) || payload.is(Node::Kind::kList);
    return is_json ? to_json(value_of(payload, arena)) : payload.text;
  }
  std::string bytes;
  if (!absl::Base64Unescape(input.text("payload_base64").value_or(""), &bytes)) {
    input.refuse("payload_base64", "is not valid base64");
  }
  return bytes;
}

plan::TestCase::Input read_test_input(const Section& section, Duration previous) {
  plan::TestCase::Input input{.at = previous, .payload = read_payload(section)};
  section.read("at", input.at);
  section.read("topic", input.topic);
  section.read("retain", input.retain);
  if (input.at < previous) {
    section.report().warn(*section.find("at")->value,
                          "this input is earlier than the one before it",
                          "list the inputs in the order that they arrive");
  }
  return input;
}

plan::TestCase::Expected read_expected(const Section& section) {
  plan::TestCase::Expected expected;
  section.read("at", expected.at);
  section.read("topic", expected.topic);
  section.read("retain", expected.retain);
  if (const Section::Given* payload = section.find("payload")) {
    Arena arena;
    expected.payload = KeptValue(value_of(*payload->value, arena));
  }
  return expected;
}

// Reads a time. If `start` is given, the value may also be a duration from it.
std::optional<Time> read_test_time(const Section& test, std::string_view key,
                                   std::optional<Time> start) {
  const std::optional<std::string> text = test.text(key);
  if (!text) {
    return std::nullopt;
  }
  const Result<Duration> duration = parse_duration(*text);
  if (start && duration) {
    return std::min(*start + *duration, kLastTime);
  }
  const std::optional<TimeReading> reading = read_time(Value::text(*text));
  if (reading && !(start && parse_number(*text).is_number())) {
    return reading->time;
  }
  test.report().error(*test.find(key)->value,
                      start
                          ? duration.error().message
                          : fmt::format("`{}` is not a time such as 2026-01-01T00:00:00Z", *text));
  return std::nullopt;
}

// A table's rows are a list, which may stand under `rows` as it does in a table.
const Node& rows_of_test_table(const Node& given) {
  const bool is_wrapped = given.entries.size() == 1 && given.entries.front().key->text == "rows";
  return is_wrapped ? *given.entries.front().value : given;
}

std::vector<plan::TestCase::Rows> read_test_tables(const Node& node, const plan::draft::Plan& plan,
                                                   Report& report) {
  if (!node.is(Node::Kind::kMap)) {
    report_mismatch(node, "a map of tables' names to lists of rows", report);
  }
  std::vector<std::string_view> known;
  known.reserve(plan.tables.size());
  for (const plan::draft::Table& table : plan.tables) {
    known.emplace_back(table.settings.name);
  }
  std::vector<plan::TestCase::Rows> tables;
  for (const auto& [name, rows] : node.entries) {
    if (const plan::draft::Table* table = plan::draft_named(plan.tables, name->text)) {
      tables.push_back({static_cast<std::size_t>(table - plan.tables.data()),
                        read_rows(rows_of_test_table(*rows), table->settings, report), name->id});
    } else if (!plan.doubtful) {
      report.error(*name, fmt::format("unknown table `{}`", name->text),
                   known.empty() ? "define it under the file's own `tables`"
                                 : plan::suggest_among(name->text, known));
    }
  }
  return tables;
}

}  // namespace

constexpr Keys kTestSection{"test", "a test", kTestKeys, "expect"};

plan::TestCase read_test(const Section& section, const plan::draft::Plan& plan) {
  const Place place = section.title().place;
  const std::string_view before = std::string_view(place.file->text).substr(0, place.offset);
  plan::TestCase test;
  test.place = fmt::format("{}:{}", place.file->path, 1 + std::ranges::count(before, '\n'));
  if (const std::string inclusion = place.file->inclusion_text(); !inclusion.empty()) {
    test.place += ", included at " + inclusion;
  }
  if (const Section::Given* tables = section.find("tables")) {
    test.tables = read_test_tables(*tables->value, plan, section.report());
  }
  test.name = section.text("name").value_or(test.place);
  test.start = read_test_time(section, "start", std::nullopt).value_or(test.start);
  test.until = read_test_time(section, "until", test.start);
  for (const Section& input : section.sections("input")) {
    test.input.push_back(read_test_input(input, test.input.empty() ? 0 : test.input.back().at));
  }
  for (const Section& expected : section.sections("expect")) {
    test.expect.push_back(read_expected(expected));
  }
  return test;
}

}  // namespace weir::config
