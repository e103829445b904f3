#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "base/value_text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "cli/subject.h"
#include "cli/table.h"
#include "cli/wording.h"

namespace weir::cli {
namespace {

constexpr Option kLimitOption{.name = "limit",
                              .value_name = "N",
                              .help = "Show at most this many keys, up to 1000",
                              .default_value = "20"};
constexpr std::size_t kRowsShown = 10;
constexpr std::size_t kStepIndent = 4;

std::string table_of_rows(std::span<const Value> rows) {
  if (rows.empty()) {
    return "";
  }
  std::vector<std::string> headings;
  for (const Member& field : members_of(rows.front())) {
    headings.push_back((field.value.is_number() ? ">" : "") + std::string(field.name));
  }
  Table table(headings);
  const std::size_t shown = std::min(rows.size(), kRowsShown);
  for (const Value fields : rows.first(shown)) {
    std::vector<Table::Cell> row;
    for (const Member& field : members_of(fields)) {
      row.emplace_back(to_text(field.value));
    }
    table.add(std::move(row));
  }
  return table.render(kStepIndent) +
         (shown < rows.size()
              ? fmt::format("    ... and {} more; --json has them all\n", rows.size() - shown)
              : "");
}

// Whatever a step says of itself, so that a new kind of step needs nothing here.
std::string step_state_text(Value state) {
  Table pairs;
  std::string lists;
  for (const Member& member : members_of(state)) {
    if ((member.name == "windows" || member.name == "attempts") && member.value.is(Type::kList)) {
      lists += table_of_rows(member.value.as_list());
    } else if (member.name == "alerts") {
      for (const Value alarm : items_of(member.value)) {
        lists += (lists.empty() ? "" : "\n") + step_state_text(alarm);
      }
    } else {
      pairs.add({{std::string(member.name), Tone::kFaint}, to_text(member.value)});
    }
  }
  return pairs.render(kStepIndent) + lists;
}

std::string key_state_text(Value key) {
  const std::string name = pairs_text(key.member("key"));
  std::string text = paint(name.empty() ? "(no key)" : name, Tone::kStrong) + "\n";
  Table clocks;
  for (const char* clock : {"clock", "data_clock", "newest"}) {
    clocks.add({{clock, Tone::kFaint}, to_text(key.member(clock))});
  }
  clocks.add({{"silent_for", Tone::kFaint}, span_text(key.member("silent_for"))});
  if (key.member("bad_clock") == Value::boolean(true)) {
    clocks.add({{"bad_clock", Tone::kFaint}, {"its last time was not believed", Tone::kWarning}});
  }
  if (!key.member("senders").is_null()) {
    clocks.add({{"senders", Tone::kFaint}, to_text(key.member("senders"))});
    clocks.add({{"delay", Tone::kFaint}, span_text(key.member("delay"))});
  }
  clocks.add({{"memory", Tone::kFaint}, size_text(key.member("memory"))});
  text += clocks.render(2);
  int number = 0;
  for (const Value step : items_of(key.member("steps"))) {
    ++number;
    if (const std::string state = step_state_text(step.member("state")); !state.empty()) {
      text += fmt::format("  step {}: {}\n{}", number, paint(text_in(step, "step")), state);
    }
  }
  return text;
}

std::string state_page(Value result) {
  const std::span<const Value> keys = items_of(result.member("keys"));
  std::string page;
  for (const Value key : keys) {
    page += (page.empty() ? "" : "\n") + key_state_text(key);
  }
  if (const double matched = number_in(result, "matched");
      matched > static_cast<double>(keys.size())) {
    page += fmt::format("\nThese are {} of {}; name a KEY, or raise --limit.\n", keys.size(),
                        count_text(matched, "key"));
  }
  return page.empty() ? "No keys yet\n" : page;
}

Exit run_state(const Arguments& arguments) {
  const Value key = field_of(arguments, kKeyPositional);
  const Result<std::int64_t> most = positive_number(arguments, kLimitOption);
  if (!most) {
    return fail(Exit::kUsage, most.error().message);
  }
  const Result<std::string> pipeline = pipeline_meant(arguments);
  if (!pipeline) {
    return fail(Exit::kFailure, pipeline.error().message);
  }
  const control::Answer answer =
      ask_or_recall(arguments, control::request_line("state", {{"pipeline", Value::text(*pipeline)},
                                                               {"key", key},
                                                               {"limit", Value::integer(*most)}}));
  if (answer && !key.is_null() && number_in((*answer)["result"], "matched") == 0) {
    return fail(Exit::kFailure, "that pipeline has no key '" + printable(key.as_text()) + "'");
  }
  return show(arguments, answer, state_page);
}

}  // namespace

Command state_command() {
  return {.name = "state",
          .summary = "Show a pipeline's clocks, open windows, timers and remembered values",
          .examples = {{"Look at one device", "weir state too_warm kitchen/f1"},
                       {"Look at a room's devices", "weir state too_warm room=kitchen"}},
          .options = {kStateDirOption, kLimitOption, kJsonOption},
          .positionals = {kPipelinePositional, kKeyPositional},
          .run = run_state};
}

}  // namespace weir::cli
