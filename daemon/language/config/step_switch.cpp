// The step `switch`. Its expressions are compiled in plan/compile_switch_step.cpp.
#include <fmt/format.h>

#include "config/step_kind.h"

namespace weir::config {
namespace {

constexpr auto kSwitchKeys = std::to_array<Key>({
    safe({"on_when", kExpression, "", "Switches on; it wins if both conditions are true"}),
    safe({"off_when", kExpression, "", "Switches off; by default `not on_when`"}),
    safe({"min_on", kDuration, "0", "The least time that it stays on"}),
    safe({"min_off", kDuration, "0", "The least time that it stays off"}),
    safe({"stale", kPeriod, "", "Goes to `fallback` after this long without a usable record"}),
    safe({"fallback", kChoice, "", "The safe position", "off on"}),
    safe({"watch", kAnything, "",
          "Keys for `stale` to expect: values, maps of key fields, or a table"}),
    safe({"resend", kPeriod, "", "Repeats the position this long after the last command"}),
});
constexpr Keys kSwitchSection{"switch", "`switch`", kSwitchKeys, "on_when"};

void check_fallback(const Section& section) {
  if (!section.has("fallback")) {
    section.refuse("stale", "needs `fallback`", "say which position is safe: on or off");
  }
  if (!section.has("stale")) {
    section.refuse("fallback watch", "needs `stale`", "say how long a key may stay silent");
  }
}

std::optional<draft::Switch> read_switch(const WrittenStep& written) {
  const Section section = written.section();
  draft::Switch step{
      .on_when = section.code("on_when").value_or(draft::Code{{}, section.title().id}),
      .off_when = section.code("off_when")};
  section.read("min_on", step.settings.min_on);
  section.read("min_off", step.settings.min_off);
  section.read("stale", step.settings.stale);
  section.read("fallback", step.settings.fallback);
  section.read("resend", step.settings.resend);
  read_watch(section, step.watch, step.watched_table);
  if (section.understood()) {
    check_fallback(section);
  }
  return step;
}

std::string least_time_text(Duration least) {
  return least > 0 ? ", for at least " + format_duration(least) : "";
}

std::vector<std::string> describe_switch(const plan::Switch& step) {
  std::vector<std::string> lines = {
      "on when " + step.on_when.test.text() + least_time_text(step.min_on),
      "off when " + (step.off_when ? step.off_when->test.text() : "that is false") +
          least_time_text(step.min_off)};
  if (step.stale) {
    lines.push_back(
        fmt::format("{} after {} without data; keys watched from the start: {}",
                    name_of(step.fallback), format_duration(*step.stale),
                    step.watched_table ? "those of a table" : std::to_string(step.watch.size())));
  }
  if (step.resend) {
    lines.push_back("repeats its position every " + format_duration(*step.resend));
  }
  return lines;
}

std::optional<plan::Step> compile_switch(const draft::Switch& written,
                                         const plan::StepContext& context) {
  const std::optional<plan::Switch> step = plan::compile_switch_step(written, context);
  if (!step) {
    return std::nullopt;
  }
  return plan::Step{.work = *step, .description = describe_switch(*step)};
}

}  // namespace

constexpr StepKind kSwitchStep = step_kind<draft::Switch, read_switch, compile_switch>(
    safe(nested("switch", kSection, kSwitchSection, "Turns records into commands: on and off")));

}  // namespace weir::config
