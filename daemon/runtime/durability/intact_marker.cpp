#include "durability/intact_marker.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace weir::durability {
namespace {

constexpr std::string_view kSnapshotLine = "\nsnapshot\n";
constexpr std::string_view kSegmentLabel = "\njournal ";

bool journal_reaches(store::FileSystem& files, const std::string& state_folder,
                     store::Position position) {
  const Result<std::vector<store::Segment>> segments = store::list_segments(files, state_folder);
  return !segments || std::ranges::any_of(*segments, [&](const store::Segment& segment) {
    return segment.first >= position && segment.size > store::kSegmentHeader.size();
  });
}

}  // namespace

std::string IntactMarker::text() const {
  return fmt::format("{}\n{}{}", boot, has_snapshot ? "snapshot\n" : "",
                     segment ? fmt::format("journal {:016x}\n", *segment) : "");
}

IntactMarker IntactMarker::parse(std::string_view text) {
  IntactMarker marker{.boot = std::string(text.substr(0, text.find('\n')))};
  marker.has_snapshot =
      marker.boot == kStopped || text.find(kSnapshotLine) != std::string_view::npos;
  if (const std::size_t at = text.find(kSegmentLabel); at != std::string_view::npos) {
    text.remove_prefix(at + kSegmentLabel.size());
    store::Position first = 0;
    if (std::from_chars(text.begin(), text.end(), first, 16).ec == std::errc()) {
      marker.segment = first;
    }
  }
  return marker;
}

std::string revocation_flag(const store::Folder& folder) {
  return fmt::format("weir-{:016x}-unjournalled", folder.own_id());
}

std::vector<input::Loss::Kind> find_losses(store::FileSystem& files,
                                           const std::string& state_folder,
                                           const Recovery& recovery) {
  const auto file = files.read(state_folder + "/" + std::string(IntactMarker::kFile));
  const IntactMarker marker = IntactMarker::parse(file ? file->value_or("") : "");
  std::vector<input::Loss::Kind> losses;
  if (recovery.database_damaged) {
    losses.push_back(input::Loss::Kind::kDatabaseDamaged);
  } else if (marker.has_snapshot && recovery.covered == 0) {
    losses.push_back(input::Loss::Kind::kDatabaseMissing);
  }
  // A journal that does not reach back to a lost snapshot is not at fault.
  if (marker.segment && !journal_reaches(files, state_folder, *marker.segment)) {
    losses.push_back(input::Loss::Kind::kJournalMissing);
  } else if (recovery.tail.found_loss && losses.empty()) {
    losses.push_back(input::Loss::Kind::kJournalDamaged);
  }
  if (recovery.snapshot_unusable) {
    losses.push_back(input::Loss::Kind::kSnapshotUnusable);
  }
  if (file && !*file && store::has_been_used(files, state_folder)) {
    losses.push_back(input::Loss::Kind::kUnjournalledCrash);
  }
  return losses;
}

LastRun examine_last_run(const store::Folder& folder, const Recovery& recovery, host::Host& host) {
  LastRun run{find_losses(folder.files(), folder.path(), recovery)};
  if (host.has_boot_flag(revocation_flag(folder)) &&
      std::ranges::count(run.losses, input::Loss::Kind::kUnjournalledCrash) == 0) {
    run.losses.push_back(input::Loss::Kind::kUnjournalledCrash);
  }
  const std::string boot = IntactMarker::parse(folder.read(IntactMarker::kFile).value_or("")).boot;
  const bool is_new = !recovery.tail.last;
  run.may_have_lost_input =
      !run.losses.empty() || (!is_new && boot != IntactMarker::kStopped && boot != host.boot_id());
  return run;
}

}  // namespace weir::durability
