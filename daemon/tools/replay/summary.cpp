#include "replay/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>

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

// Duplicates and stored values are dropped because the configuration asks for it.
DropCounts losses_among(DropCounts drops) {
  for (std::size_t index = 0; index < kDropNames.size(); ++index) {
    const auto reason = static_cast<Drop>(index);
    if (is_kept(reason) || reason == Drop::kDuplicate || reason == Drop::kHistorical) {
      drops[reason] = 0;
    }
  }
  return drops;
}

std::uint64_t total_of(const DropCounts& drops) {
  return std::accumulate(drops.counts.begin(), drops.counts.end(), std::uint64_t{0});
}

std::string_view advice_for(Drop reason) {
  switch (reason) {
    case Drop::kLate:
      return "they are older than records of their key that came before them; sort the input by "
             "time, tell devices apart with `by`, or give the pipeline a `delay`";
    case Drop::kUnreadable:
      return "their payloads do not fit the source's `format` or `each`";
    case Drop::kTooManyKeys:
      return "there are more keys than `max_keys`; check `by`";
    case Drop::kBadTopic:
      return "the output's topic cannot be made from them";
    default:
      return "they pass one of the `limits`";
  }
}

}  // namespace

std::optional<std::string> heavy_loss(const engine::Stats& stats) {
  // A record that several pipelines drop is one record, so only the worst of them counts.
  DropCounts losses;
  for (const engine::PipelineStats& pipeline : stats.pipelines) {
    losses = std::ranges::max(losses, losses_among(pipeline.drops), {}, total_of);
  }
  std::uint64_t all = 0;
  for (const engine::SourceStats& source : stats.sources) {
    const DropCounts own = losses_among(source.drops);
    all += source.records + total_of(own);
    std::ranges::transform(losses.counts, own.counts, losses.counts.begin(), std::plus());
  }
  const std::uint64_t lost = std::min(total_of(losses), all);
  if (2 * lost <= all) {
    return std::nullopt;
  }
  const auto reason =
      static_cast<Drop>(std::ranges::max_element(losses.counts) - losses.counts.begin());
  return fmt::format("{} of {} were dropped, chiefly as `{}`: {}", lost, counted(all, "record"),
                     name_of(reason), advice_for(reason));
}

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
  if (const std::optional<std::string> loss = heavy_loss(outcome.stats)) {
    text += "error: " + *loss + "\n";
  }
  return text;
}

}  // namespace weir::replay
