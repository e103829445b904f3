#include "service/voucher.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace weir::service {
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

std::string Voucher::text() const {
  return fmt::format("{}\n{}{}", boot, has_snapshot ? "snapshot\n" : "",
                     segment ? fmt::format("journal {:016x}\n", *segment) : "");
}

Voucher Voucher::parse(std::string_view text) {
  Voucher voucher{.boot = std::string(text.substr(0, text.find('\n')))};
  voucher.has_snapshot =
      voucher.boot == kStopped || text.find(kSnapshotLine) != std::string_view::npos;
  if (const std::size_t at = text.find(kSegmentLabel); at != std::string_view::npos) {
    text.remove_prefix(at + kSegmentLabel.size());
    store::Position first = 0;
    if (std::from_chars(text.begin(), text.end(), first, 16).ec == std::errc()) {
      voucher.segment = first;
    }
  }
  return voucher;
}

std::string revocation_flag(const store::Folder& folder) {
  return fmt::format("weir-{:016x}-unjournalled", folder.own_id());
}

std::vector<Loss::Kind> find_losses(store::FileSystem& files, const std::string& state_folder,
                                    const Recovery& recovery) {
  const auto file = files.read(state_folder + "/" + std::string(Voucher::kFile));
  const Voucher voucher = Voucher::parse(file ? file->value_or("") : "");
  std::vector<Loss::Kind> losses;
  if (recovery.database_damaged) {
    losses.push_back(Loss::Kind::kDatabaseDamaged);
  } else if (voucher.has_snapshot && recovery.covered == 0) {
    losses.push_back(Loss::Kind::kDatabaseMissing);
  }
  // A journal that does not reach back to a lost snapshot is not at fault.
  if (voucher.segment && !journal_reaches(files, state_folder, *voucher.segment)) {
    losses.push_back(Loss::Kind::kJournalMissing);
  } else if (recovery.tail.found_loss && losses.empty()) {
    losses.push_back(Loss::Kind::kJournalDamaged);
  }
  if (recovery.snapshot_unusable) {
    losses.push_back(Loss::Kind::kSnapshotUnusable);
  }
  if (file && !*file && store::has_been_used(files, state_folder)) {
    losses.push_back(Loss::Kind::kUnjournalledCrash);
  }
  return losses;
}

LastRun examine_last_run(const store::Folder& folder, const Recovery& recovery, Host& host) {
  LastRun run{find_losses(folder.files(), folder.path(), recovery)};
  if (host.has_boot_flag(revocation_flag(folder)) &&
      std::ranges::count(run.losses, Loss::Kind::kUnjournalledCrash) == 0) {
    run.losses.push_back(Loss::Kind::kUnjournalledCrash);
  }
  const std::string boot = Voucher::parse(folder.read(Voucher::kFile).value_or("")).boot;
  const bool is_new = !recovery.tail.last;
  run.may_have_lost_input =
      !run.losses.empty() || (!is_new && boot != Voucher::kStopped && boot != host.boot_id());
  return run;
}

}  // namespace weir::service
