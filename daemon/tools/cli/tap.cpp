#include <fmt/core.h>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/following.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "cli/wording.h"

namespace weir::cli {
namespace {

constexpr Positional kTapName{.name = "NAME", .help = "A source or a pipeline"};

void print_tapped(std::string_view json) {
  const Result<control::Document> item = control::Document::parse(json);
  if (!item) {
    print_json(json);
    return;
  }
  const std::string topic = text_in(item->root(), "topic");
  print(fmt::format("{}  {}{}", paint(text_in(item->root(), "time"), Tone::kFaint),
                    paint(topic, Tone::kStrong), topic.empty() ? "" : "  "));
  print_json(to_json((*item)["record"]));
}

Exit run_tap(const Arguments& arguments) {
  const Value name = field_of(arguments, kTapName);
  const bool as_json = arguments.has(kJsonOption);
  return follow(arguments, control::request_line("tap", {{"name", name}}),
                "Tapping " + printable(name.as_text()) + "; Ctrl-C stops\n",
                [&](std::string_view json) {
                  if (as_json) {
                    print_json(json);
                  } else {
                    print_tapped(json);
                  }
                })
      .exit;
}

}  // namespace

Command tap_command() {
  return {.name = "tap",
          .summary = "Print the records that leave a source or pipeline, as they do",
          .examples = {{"See what a source makes of its payloads", "weir tap freezers"},
                       {"Take five results", "weir tap hourly --count 5 --json"}},
          .options = {kStateDirOption, kCountOption, kFollowForOption, kJsonOption},
          .positionals = {kTapName},
          .run = run_tap};
}

}  // namespace weir::cli
