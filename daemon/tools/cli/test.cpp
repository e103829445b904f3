#include "cli/test.h"

#include <fmt/core.h>

#include "base/json_writer.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/configuration.h"
#include "cli/output.h"
#include "replay/test_run.h"

namespace weir::cli {
namespace {

std::string test_report(const plan::TestCase& test, const replay::TestResult& result) {
  if (result.passed()) {
    return fmt::format("ok    {}\n", printable(test.name));
  }
  std::string text = fmt::format("FAIL  {} ({})\n", printable(test.name), test.place);
  for (const replay::Difference& difference : result.differences) {
    text += fmt::format("      {}, message {}: {}\n", printable(difference.topic),
                        difference.message, difference.problem);
    if (!difference.expected.empty()) {
      text += fmt::format("        expected {}\n", difference.expected);
    }
    if (!difference.got.empty()) {
      text += fmt::format("        got      {}\n", difference.got);
    }
  }
  if (result.difference_count > result.differences.size()) {
    text += fmt::format("      and {} more\n", result.difference_count - result.differences.size());
  }
  for (const std::string& note : result.notes) {
    text += fmt::format("      note: {}\n", note);
  }
  return text;
}

void write_test(JsonWriter& json, const plan::TestCase& test, const replay::TestResult& result) {
  const auto text_or_null = [](const std::string& text) {
    return text.empty() ? Value() : Value::text(text);
  };
  json.begin_object();
  json.key("name").text(test.name);
  json.key("place").text(test.place);
  json.key("passed").boolean(result.passed());
  json.key("difference_count").integer(static_cast<std::int64_t>(result.difference_count));
  json.key("differences").begin_list();
  for (const replay::Difference& difference : result.differences) {
    json.begin_object();
    json.key("topic").text(difference.topic);
    json.key("message").integer(static_cast<std::int64_t>(difference.message));
    json.key("problem").text(difference.problem);
    json.key("expected").value(text_or_null(difference.expected));
    json.key("got").value(text_or_null(difference.got));
    json.end_object();
  }
  json.end_list();
  json.key("notes").begin_list();
  for (const std::string& note : result.notes) {
    json.text(note);
  }
  json.end_list();
  json.end_object();
}

Exit run_tests(const Arguments& arguments) {
  const std::shared_ptr<const plan::Plan> plan =
      load_configuration(arguments, BrokenTables::kRefuseIfTested);
  if (!plan) {
    return Exit::kUsage;
  }
  if (plan->tests.empty()) {
    return fail(Exit::kFailure, arguments.value(kConfigOption) + " has no `tests`");
  }
  std::string document;
  JsonWriter json(document);
  const bool passed = report_tests(plan, arguments.has(kJsonOption) ? &json : nullptr);
  print(document.empty() ? "" : document + "\n");
  return passed ? Exit::kSuccess : Exit::kFailure;
}

}  // namespace

bool report_tests(const std::shared_ptr<const plan::Plan>& plan, JsonWriter* json) {
  if (json != nullptr) {
    json->begin_object();
    json->key("tests").begin_list();
  }
  std::int64_t failed = 0;
  for (const plan::TestCase& test : plan->tests) {
    const replay::TestResult result = replay::run_test(plan, test);
    failed += result.passed() ? 0 : 1;
    if (json != nullptr) {
      write_test(*json, test, result);
    } else {
      print(test_report(test, result));
    }
  }
  const std::int64_t passed = std::ssize(plan->tests) - failed;
  if (json != nullptr) {
    json->end_list();
    json->key("passed").integer(passed);
    json->key("failed").integer(failed);
    json->end_object();
  } else {
    print(fmt::format("{} passed, {} failed\n", passed, failed));
  }
  return failed == 0;
}

Command test_command() {
  return {
      .name = "test",
      .summary = "Run the tests in the configuration",
      .examples = {{"Check that the pipelines do what their tests say", "weir test -c weir.yaml"},
                   {"List the tests that fail",
                    "weir test -c weir.yaml --json | jq '.tests[] | select(.passed | not)'"}},
      .options = {kConfigOption, kEncodingOption, kJsonOption},
      .run = run_tests};
}

}  // namespace weir::cli
