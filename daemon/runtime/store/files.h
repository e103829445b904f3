// The file layer. Everything the store does to a disk goes through here, so tests can break it.
//
// A power cut may undo any write before its file's `sync`, and any creation, renaming or removal
// before its folder's. Every error names the path and the cause. Any thread may call.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace weir::store {

// What a disk writes at a time.
inline constexpr std::uint64_t kPageSize = 4096;

constexpr std::uint64_t whole_pages(std::uint64_t bytes) {
  return (bytes + kPageSize - 1) / kPageSize * kPageSize;
}

class File {
 public:
  virtual ~File() = default;

  // After a failure, any part of the bytes may have been written.
  virtual Status write(std::uint64_t offset, std::string_view bytes) = 0;
  virtual Status truncate(std::uint64_t size) = 0;
  virtual Status sync() = 0;
};

// Held until it is destroyed or the process ends.
class FolderLock {
 public:
  virtual ~FolderLock() = default;
};

struct FileInfo {
  std::string name;
  std::uint64_t size = 0;
};

class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // For writing. Creates a missing file, and keeps the content of one that is there.
  virtual Result<std::unique_ptr<File>> open(const std::string& path) = 0;
  // Nothing if there is no such file.
  virtual Result<std::optional<std::string>> read(const std::string& path) = 0;
  // Succeeds if there is no such file.
  virtual Status remove(const std::string& path) = 0;
  virtual Status rename(const std::string& from, const std::string& to) = 0;

  // The files, sorted by name. A missing folder has none.
  virtual Result<std::vector<FileInfo>> list(const std::string& folder) = 0;
  // Durably, and with its parents. Succeeds if it is there.
  virtual Status make_folder(const std::string& folder) = 0;
  virtual Status sync_folder(const std::string& folder) = 0;
  // Null if another holds it. Writes nothing, so it works on a read-only disk.
  virtual Result<std::unique_ptr<FolderLock>> lock(const std::string& folder) = 0;
  virtual std::optional<std::uint64_t> free_bytes(const std::string& folder) = 0;

  // The VFS through which SQLite sees the same files; null for its default.
  virtual const char* sqlite_vfs() = 0;
};

FileSystem& real_files();

// Replaces a file's content and syncs it. Its name is not durable until its folder is synced too.
Status write_synced(FileSystem& files, const std::string& path, std::string_view bytes);
// Writes a file in `folder`, durably but not atomically. Makes the folder if need be.
Status write_whole_file(FileSystem& files, const std::string& folder, const std::string& path,
                        std::string_view bytes);

}  // namespace weir::store
