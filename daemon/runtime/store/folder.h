// The state folder, held by one daemon: its lock, its format version, its id and its small files.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "store/files.h"

namespace weir::store {

// Covers everything in the folder. Raise it when an older release would misread anything there.
inline constexpr int kFormatVersion = 2;

// Fails if the folder's format is newer than this release's.
Status check_format(std::string_view folder, std::int64_t version);

// Whether a daemon has run on the folder before.
bool has_been_used(FileSystem& files, const std::string& folder);

class Folder {
 public:
  // Creates the folder if need be, and writes nothing into it. Fails if another daemon holds it or
  // a newer release made it. A folder that has no id takes `fresh_id`.
  static Result<Folder> open(FileSystem& files, std::string path, std::uint64_t fresh_id);

  FileSystem& files() const { return *files_; }
  const std::string& path() const { return path_; }
  std::string path_of(std::string_view name) const { return path_ + "/" + std::string(name); }

  // Random, and the same for as long as the folder lives.
  std::uint64_t own_id() const { return id_; }
  // The id by which brokers and consumers know the daemon. It is its own unless `share_id` has
  // replaced it with one that several daemons use. Any thread may call.
  std::uint64_t id() const { return *public_id_; }
  void share_id(std::uint64_t id) { *public_id_ = id; }
  // Stores the version and the id, unless they are there.
  Status save_identity();

  // Nothing if the file is missing or unreadable.
  std::optional<std::string> read(std::string_view name) const;
  // Both are atomic and durable.
  Status write(std::string_view name, std::string_view content) const;
  Status erase(std::string_view name) const;

 private:
  Folder(FileSystem& files, std::string path, std::unique_ptr<FolderLock> lock);

  FileSystem* files_;
  std::string path_;
  std::unique_ptr<FolderLock> lock_;
  std::uint64_t id_ = 0;
  std::unique_ptr<std::atomic<std::uint64_t>> public_id_;
  bool identity_saved_ = false;
};

}  // namespace weir::store
