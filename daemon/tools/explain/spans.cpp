#include "explain/spans.h"

#include <algorithm>
#include <set>
#include <utility>

#include "store/archive.h"
#include "store/journal_reader.h"

namespace weir::explain {

SpanFinder::SpanFinder(std::string state_folder) : state_folder_(std::move(state_folder)) {
  const auto listed = store::list_journal(store::real_files(), state_folder_);
  if (!listed || listed->segments.empty()) {
    return;
  }
  newest_segment_ = listed->segments.back().first;
  for (const store::Checkpoint& checkpoint : listed->checkpoints) {
    // One with no input after it would begin a span that has nothing to run.
    if (checkpoint.position >= listed->segments.front().first &&
        checkpoint.position < newest_segment_) {
      starts_.push_back(checkpoint.position);
    }
  }
}

JournalSpan SpanFinder::latest(std::optional<Time> since) const {
  constexpr store::Position kLatestInputs = 400'000;
  const store::Position from =
      since ? position_at(*since) : newest_segment_ - std::min(newest_segment_, kLatestInputs);
  return {starts_[start_before(from)]};
}

std::vector<JournalSpan> SpanFinder::with_moments(std::span<const Time> moments,
                                                  JournalSpan last) const {
  const std::size_t end = start_before(last.from);
  std::set<std::size_t> wanted{end};
  for (const Time moment : moments) {
    // What a moment brings on, such as the end of a wait, may lie beyond the next checkpoint.
    const std::size_t start = start_before(position_at(moment));
    wanted.insert({std::min(start, end), std::min(start + 1, end)});
  }
  std::vector<JournalSpan> spans;
  for (const std::size_t start : wanted) {
    if (spans.empty() || spans.back().until != starts_[start]) {
      spans.push_back({starts_[start]});
    }
    spans.back().until = start == end ? last.until : starts_[start + 1];
  }
  return spans;
}

store::Position SpanFinder::position_at(Time wall) const {
  if (starts_.size() == 1 || wall == kFirstTime) {
    return 0;
  }
  store::JournalReader reader(store::real_files(), state_folder_);
  reader.seek_time(wall);
  const std::optional<store::JournalRecord> record = reader.next();
  return record ? record->position : newest_segment_;
}

std::size_t SpanFinder::start_before(store::Position position) const {
  return static_cast<std::size_t>(std::ranges::upper_bound(starts_, position) - starts_.begin()) -
         1;
}

}  // namespace weir::explain
