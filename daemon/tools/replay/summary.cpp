#include "replay/summary.h"

#include <fmt/core.h>

#include "base/plural.h"
#include "base/text.h"
#include "base/time_text.h"

namespace weir::replay {
namespace {

std::string listed(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) {
    text.append(text.empty() ? "" : ", ").append(printable(name));
  }
  return text.empty() ? "none" : text;
}

std::string drops_text(const DropCounts& drops) {
  std::string dropped;
  std::string kept;
  for (std::size_t index = 0; index < kDropNames.size(); ++index) {
    if (const auto reason = static_cast<Drop>(index); drops[reason] > 0) {
      (is_kept(reason) ? kept : dropped) += fmt::format(" {}={}", name_of(reason), drops[reason]);
    }
  }
  return (dropped.empty() ? "" : "; dropped" + dropped) + (kept.empty() ? "" : "; kept" + kept);
}

}  // namespace

std::vector<std::string> describe(const engine::Stats& stats) {
  std::vector<std::string> lines;
  lines.reserve(stats.sources.size() + stats.pipelines.size());
  for (const engine::SourceStats& source : stats.sources) {
    lines.push_back(fmt::format("source {}: {}, {}{}", source.name,
                                counted(source.messages, "message"),
                                counted(source.records, "record"), drops_text(source.drops)));
  }
  for (const engine::PipelineStats& pipeline : stats.pipelines) {
    lines.push_back(fmt::format(
        "pipeline {}: {} in, {} out, {}{}{}", pipeline.name, pipeline.records_in,
        pipeline.records_out, counted(pipeline.keys, "key"),
        pipeline.raised > 0 ? ", " + counted(pipeline.raised, "alert") + " still raised" : "",
        drops_text(pipeline.drops)));
  }
  if (stats.unmatched > 0) {
    lines.push_back(counted(stats.unmatched, "message") + " matched no source");
  }
  for (const engine::PipelineStats& pipeline : stats.pipelines) {
    for (const engine::BlindAlert& blind : pipeline.blind_alerts) {
      lines.push_back(
          blind.never_known
              ? fmt::format(
                    "alert {} is blind: its `when` was null for every record. Fields seen: {}",
                    blind.alert, listed(blind.fields_seen))
              : fmt::format("alert {} is blind for {}", blind.alert, blind.keys_text()));
    }
    if (pipeline.bad_clocks > 0) {
      lines.push_back(fmt::format("pipeline {} does not believe the clock of {}, such as: {}",
                                  pipeline.name, counted(pipeline.bad_clocks, "key"),
                                  listed(pipeline.bad_clock_examples)));
    }
    for (const std::string& straggler : pipeline.stragglers) {
      lines.push_back(fmt::format("pipeline {}: {}", pipeline.name, straggler));
    }
  }
  return lines;
}

std::string summarise(const Outcome& outcome) {
  std::string text = "Replayed " + counted(outcome.stats.messages, "message");
  if (outcome.began) {
    text += fmt::format(" from {} to {}", format_time(*outcome.began), format_time(outcome.ended));
  }
  text += fmt::format("; published {}\n", outcome.stats.published);
  for (const std::string& line : describe(outcome.stats)) {
    text += "  " + line + "\n";
  }
  if (outcome.bad_lines > 0) {
    text += "  " + counted(outcome.bad_lines, "bad line") + " skipped\n";
  }
  return text;
}

}  // namespace weir::replay
