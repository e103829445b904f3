#include "durability/crash_note.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <tuple>
#include <vector>

#include "base/hash.h"
#include "base/text.h"
#include "plugin/trial.h"

namespace weir::durability {
namespace {

// A signal handler cannot allocate, so the note is a plain struct, as little-endian as the rest.
struct StoredCrash {
  std::uint64_t checksum;  // Of all that follows.
  std::uint64_t position;
  std::int64_t steady;
  std::uint32_t size;
  input::Whereabouts::Phase phase;
  plugin::Work work;
  std::int8_t ending;
  std::uint8_t count;
  std::array<char, 40> culprit;
  std::array<char, 440> title;

  std::uint64_t hash() const {
    return stable_hash(std::string_view(reinterpret_cast<const char*>(this), sizeof *this)
                           .substr(sizeof checksum));
  }
};

static_assert(sizeof(StoredCrash) == sizeof(CrashBytes));

struct FoundRecord {
  std::string path;     // Of its segment,
  std::string segment;  // and all of that.
  std::size_t offset = 0;
  Stamp stamp;
  std::string body;
};

std::optional<FoundRecord> find_record(const input::Whereabouts& where,
                                       const store::Folder& folder) {
  const auto segments = store::list_segments(folder.files(), folder.path());
  if (where.phase != input::Whereabouts::Phase::kApplying || !segments) {
    return std::nullopt;
  }
  const auto after =
      std::ranges::upper_bound(*segments, where.position, {}, &store::Segment::first);
  if (after == segments->begin()) {
    return std::nullopt;
  }
  const store::Position first = std::prev(after)->first;
  FoundRecord found{store::segment_path(folder.path(), first).substr(folder.path().size() + 1)};
  found.segment = folder.read(found.path).value_or("");
  store::SegmentParser parser(found.segment, first);
  while (const std::optional<store::JournalRecord> record = parser.next()) {
    if (input::Whereabouts::of(*record) == where) {
      found.offset = parser.offset() - store::kRecordOverhead - record->body.size();
      found.stamp = record->stamp;
      found.body = record->body;
      return found;
    }
  }
  return std::nullopt;
}

Status amend_record(const input::Crash& crash, FoundRecord found, const store::Folder& folder) {
  std::string body;
  input::encode_input(crash.fault(), body);
  std::string record;
  store::append_record(record, {crash.where.position, found.stamp, body + found.body});
  found.segment.replace(found.offset, store::kRecordOverhead + found.body.size(), record);
  const Status written = folder.write(found.path, found.segment);
  return written ? folder.files().sync_folder(store::journal_folder(folder.path())) : written;
}

void keep_skipped(const input::Crash& crash, const FoundRecord& found, const store::Folder& folder,
                  host::Log& log) {
  const std::string name = fmt::format("skipped-{:016x}.log", crash.where.position);
  std::string segment(store::kSegmentHeader);
  store::append_record(segment, {crash.where.position, found.stamp, found.body});
  const Status kept = folder.write(name, segment);
  const std::optional<input::Input> input = input::decode_input(found.body);
  const auto* message = input ? std::get_if<input::MessageInput>(&*input) : nullptr;
  log.log(host::Severity::kError,
          fmt::format("Weir {} twice in input {}{}, which is skipped; {}", crash.cause,
                      crash.where.position,
                      message != nullptr ? " on " + printable(message->topic) : "",
                      kept ? "please attach " + folder.path_of(name) + " to a bug report"
                           : kept.error().message));
}

// In place, so that the next crash finds room even on a full disk. A note that stays is entered
// again, which changes nothing.
void wipe_note(const store::Folder& folder) {
  const CrashBytes blank{};
  const auto file = folder.files().open(folder.path_of(kCrashFile));
  std::ignore = file && (*file)->write(0, {blank.data(), blank.size()}) && (*file)->sync();
}

}  // namespace

CrashBytes encode_crash(const input::Whereabouts& where, const plugin::Guard* guard,
                        plugin::Work work, int ending, std::uint8_t count) {
  StoredCrash stored{.position = where.position,
                     .steady = where.steady,
                     .size = where.size,
                     .phase = where.phase,
                     .work = work,
                     .ending = static_cast<std::int8_t>(ending),
                     .count = count};
  if (guard != nullptr) {
    guard->id().copy(stored.culprit.data(), stored.culprit.size() - 1);
    guard->title().copy(stored.title.data(), stored.title.size() - 1);
  }
  stored.checksum = stored.hash();
  CrashBytes bytes;
  std::memcpy(bytes.data(), &stored, bytes.size());
  return bytes;
}

std::optional<input::Crash> read_crash(store::FileSystem& files, const std::string& state_folder) {
  const auto bytes = files.read(fmt::format("{}/{}", state_folder, kCrashFile));
  StoredCrash stored{};
  if (!bytes || !*bytes || (*bytes)->size() != sizeof stored) {
    return std::nullopt;
  }
  std::memcpy(&stored, (*bytes)->data(), sizeof stored);
  if (stored.checksum != stored.hash() || stored.work > plugin::Work::kInput ||
      stored.culprit.back() != '\0' || stored.title.back() != '\0') {
    return std::nullopt;
  }
  return input::Crash{.where = {stored.position, stored.steady, stored.size, stored.phase},
                      .count = stored.count,
                      .work = stored.work,
                      .culprit = stored.culprit.data(),
                      .title = printable(stored.title.data(), stored.title.size()),
                      .cause = plugin::describe_ending(stored.ending)};
}

bool enter_in_journal(const input::Crash& crash, const store::Folder& folder, host::Log& log) {
  const std::optional<FoundRecord> found = find_record(crash.where, folder);
  if (!crash.culprit.empty()) {
    log.log(host::Severity::kError,
            fmt::format("the last run ended because the {} {}", crash.title, crash.cause));
  } else if (found) {
    keep_skipped(crash, *found, folder, log);
  }
  if (!found || amend_record(crash, *found, folder)) {
    wipe_note(folder);
  }
  return found.has_value();
}

}  // namespace weir::durability
