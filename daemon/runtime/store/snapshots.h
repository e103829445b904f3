// Snapshots in SQLite, as a log: a full snapshot, then the rows that changed in each later one.
//
// A table with one row a key would rewrite a page, twice, for each scattered key that changed.
// Appended chunks fill new pages, which SQLite writes once. The log also keeps earlier states to
// fall back on, and each chunk has a checksum to tell when to.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "base/result.h"
#include "store/files.h"
#include "store/rows.h"
#include "store/segment.h"

namespace weir::store {

struct Snapshot {
  Position position = 0;  // Of the first input that it does not cover.
  bool full = true;       // Else it holds the changes since the snapshot before.
  Rows rows;
};

struct LoadedSnapshot {
  std::optional<Snapshot> snapshot;  // The last good state, as a full snapshot that erases nothing.
  std::string damage;                // What was wrong with the database, if anything.
};

enum class Access : std::uint8_t {
  kOwner,    // Holds the folder, and so may roll back what a crash interrupted.
  kVisitor,  // Changes nothing.
};

// Only wrong content is damage. It fails if a newer release wrote the database, if the file cannot
// be read, or if another program has locked it. Each try waits two seconds for a lock, and then
// `keep_waiting` says whether to try again.
Result<LoadedSnapshot> load_snapshot(FileSystem& files, const std::string& state_folder,
                                     Access access,
                                     const std::function<bool()>& keep_waiting = nullptr);

// For a visitor: the oldest sound snapshot that the log still has from `position` on, if any.
std::optional<Snapshot> load_oldest_snapshot(FileSystem& files, const std::string& state_folder,
                                             Position position);

// Holds no connection between commits, which keeps an idle daemon small.
class SnapshotWriter {
 public:
  SnapshotWriter(FileSystem& files, std::string state_folder)
      : files_(files), state_folder_(std::move(state_folder)) {}

  // One transaction; returns the bytes that went to the disk. The first snapshot must be full, as
  // must the one after a failure. While the database is damaged they go to a replacement beside it.
  Result<std::uint64_t> commit(const Snapshot& snapshot);

  // Set by `condemn`, or by a commit that finds the database corrupt, until `set_aside`.
  bool damaged() const { return damaged_; }
  void mark_damaged() { damaged_ = true; }
  // Gives the database a new name, which it returns, and puts any replacement in its place.
  Result<std::string> set_aside();

 private:
  FileSystem& files_;
  std::string state_folder_;
  std::optional<std::int64_t> last_chunk_;  // Of the last commit, if that succeeded.
  bool damaged_ = false;
};

}  // namespace weir::store
