#include "input/reload_events.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/text.h"

namespace weir::input {
namespace {

using StepLines = std::vector<std::string_view>;

// The lines of each pipeline's steps, as `weir check` prints them.
std::map<std::string_view, StepLines> step_lines(const plan::Plan& plan) {
  std::map<std::string_view, StepLines> pipelines;
  for (const plan::Pipeline& pipeline : plan.pipelines) {
    StepLines& lines = pipelines[pipeline.name];
    for (const plan::Step& step : pipeline.steps) {
      lines.insert(lines.end(), step.description.begin(), step.description.end());
    }
  }
  return pipelines;
}

// Those of `lines` that are left when each of `others` has cancelled one.
std::string lines_beyond(const StepLines& lines, StepLines others) {
  std::string text;
  for (const std::string_view line : lines) {
    if (const auto same = std::ranges::find(others, line); same != others.end()) {
      others.erase(same);
    } else {
      text.append(text.empty() ? "" : "; ").append(trim(line));
    }
  }
  return text;
}

}  // namespace

void log_reload(const plan::Plan& before, const plan::Plan& after, Time wall, engine::Sink& sink) {
  sink.log({wall, "reloaded"});
  const auto log_edit = [&](std::string_view pipeline, const StepLines& was, const StepLines& is,
                            Value reason) {
    const std::string old_text = lines_beyond(was, is);
    const std::string new_text = lines_beyond(is, was);
    const std::array fields{Member{"pipeline", Value::text(pipeline)}, Member{"reason", reason},
                            Member{"old", old_text.empty() ? Value() : Value::text(old_text)},
                            Member{"new", new_text.empty() ? Value() : Value::text(new_text)}};
    sink.log({wall, "edited", fields});
  };
  std::map<std::string_view, StepLines> gone = step_lines(before);
  for (const auto& [name, lines] : step_lines(after)) {
    if (const auto was = gone.extract(name); was.empty()) {
      log_edit(name, {}, lines, Value::text("added"));
    } else if (was.mapped() != lines) {
      log_edit(name, was.mapped(), lines, {});
    }
  }
  for (const auto& [name, lines] : gone) {
    log_edit(name, lines, {}, Value::text("removed"));
  }
}

}  // namespace weir::input
