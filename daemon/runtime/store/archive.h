// The older part of the journal: its segments compressed, and checkpoints among them.
//
// A segment moves here once a snapshot covers it. Its compressed copy is synced before the original
// is removed, and where both exist the original counts, so a crash at any point loses nothing.
//
// A checkpoint is a copy of a full snapshot. The database keeps only the latest snapshots, and
// without a checkpoint a replay of last Tuesday would have to start empty, or at the beginning.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/segment.h"
#include "store/snapshots.h"

namespace weir::store {

struct Checkpoint {
  Position position = 0;
  std::uint64_t size = 0;
};

// Each oldest first.
struct JournalFiles {
  std::vector<Segment> segments;  // Archived or not.
  std::vector<Checkpoint> checkpoints;
};

std::string archive_folder(const std::string& state_folder);
std::string archived_segment_path(const std::string& state_folder, Position first);
std::string checkpoint_path(const std::string& state_folder, Position position);

// Misses no segment that a running daemon archives meanwhile.
Result<JournalFiles> list_journal(FileSystem& files, const std::string& state_folder);

// These three return the size of the new file, which is durable.
// `segment` is the bytes of one that is not archived.
Result<std::uint64_t> write_archived_segment(FileSystem& files, const std::string& state_folder,
                                             Position first, std::string_view segment);
// Also removes the original.
Result<std::uint64_t> archive_segment(FileSystem& files, const std::string& state_folder,
                                      Position first);
Result<std::uint64_t> write_checkpoint(FileSystem& files, const std::string& state_folder,
                                       const Snapshot& snapshot);

// What ColumnParser reads, from the bytes of an archived segment. Nothing if they are damaged.
std::optional<std::string> columns_of(std::string_view file, Position first);
// Nothing if it is missing, unreadable or damaged.
std::optional<Snapshot> read_checkpoint(FileSystem& files, const std::string& state_folder,
                                        Position position);

}  // namespace weir::store
