#include "store/files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <system_error>
#include <utility>

#include "os/descriptor.h"

namespace weir::store {
namespace {

// The state holds sensor data, so others may not read it.
constexpr mode_t kFileMode = 0640;
constexpr mode_t kFolderMode = 0750;

Error os_error(std::string_view verb, const std::string& path, int code = errno) {
  return {"cannot " + std::string(verb) + " " + path + ": " +
          std::generic_category().message(code)};
}

using os::Descriptor;

Descriptor open_path(const std::string& path, int flags) {
  return Descriptor(::open(path.c_str(), flags | O_CLOEXEC, kFileMode));
}

class PosixFile final : public File {
 public:
  PosixFile(Descriptor file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}

  Status write(std::uint64_t offset, std::string_view bytes) override {
    while (!bytes.empty()) {
      const ssize_t written =
          ::pwrite(file_.fd(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
      if (written >= 0) {
        bytes.remove_prefix(static_cast<std::size_t>(written));
        offset += static_cast<std::uint64_t>(written);
      } else if (errno != EINTR) {
        return os_error("write", path_);
      }
    }
    return {};
  }

  Status truncate(std::uint64_t size) override {
    return ::ftruncate(file_.fd(), static_cast<off_t>(size)) == 0 ? Status()
                                                                  : os_error("shorten", path_);
  }

  Status sync() override {
    return ::fdatasync(file_.fd()) == 0 ? Status() : os_error("sync", path_);
  }

 private:
  Descriptor file_;
  std::string path_;
};

class PosixLock final : public FolderLock {
 public:
  explicit PosixLock(Descriptor folder) : folder_(std::move(folder)) {}

 private:
  Descriptor folder_;
};

class PosixFileSystem final : public FileSystem {
 public:
  Result<std::unique_ptr<File>> open(const std::string& path) override {
    Descriptor file = open_path(path, O_WRONLY | O_CREAT);
    if (!file.valid()) {
      return os_error("open", path);
    }
    return {std::make_unique<PosixFile>(std::move(file), path)};
  }

  Result<std::optional<std::string>> read(const std::string& path) override {
    const Descriptor file = open_path(path, O_RDONLY);
    if (!file.valid() && errno == ENOENT) {
      return std::optional<std::string>();
    }
    struct stat info{};
    if (!file.valid() || ::fstat(file.fd(), &info) != 0) {
      return os_error("open", path);
    }
    std::string bytes(static_cast<std::size_t>(info.st_size), '\0');
    std::size_t filled = 0;
    while (filled < bytes.size()) {
      const ssize_t got = ::read(file.fd(), &bytes[filled], bytes.size() - filled);
      if (got > 0) {
        filled += static_cast<std::size_t>(got);
      } else if (got == 0) {
        bytes.resize(filled);
      } else if (errno != EINTR) {
        return os_error("read", path);
      }
    }
    return std::optional(std::move(bytes));
  }

  Status remove(const std::string& path) override {
    return ::unlink(path.c_str()) == 0 || errno == ENOENT ? Status() : os_error("remove", path);
  }

  Status rename(const std::string& from, const std::string& to) override {
    return std::rename(from.c_str(), to.c_str()) == 0 ? Status() : os_error("rename", from);
  }

  Result<std::vector<FileInfo>> list(const std::string& folder) override {
    std::vector<FileInfo> files;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      std::error_code no_file;
      const std::uint64_t size = entry->file_size(no_file);
      if (!no_file) {
        files.push_back({entry->path().filename().string(), size});
      }
    }
    if (error && error != std::errc::no_such_file_or_directory) {
      return os_error("list", folder, error.value());
    }
    std::ranges::sort(files, {}, &FileInfo::name);
    return files;
  }

  Status make_folder(const std::string& folder) override {
    if (::access(folder.c_str(), F_OK) == 0) {
      return {};
    }
    const std::string parent = std::filesystem::path(folder).parent_path().string();
    if (!parent.empty() && parent != folder) {
      if (Status made = make_folder(parent); !made) {
        return made;
      }
    }
    if (::mkdir(folder.c_str(), kFolderMode) != 0 && errno != EEXIST) {
      return os_error("create", folder);
    }
    return sync_folder(parent.empty() ? "." : parent);
  }

  Status sync_folder(const std::string& folder) override {
    const Descriptor opened = open_path(folder, O_RDONLY | O_DIRECTORY);
    // Some file systems cannot sync a folder, and say so with EINVAL.
    const bool synced = opened.valid() && (::fsync(opened.fd()) == 0 || errno == EINVAL);
    return synced ? Status() : os_error("sync", folder);
  }

  Result<std::unique_ptr<FolderLock>> lock(const std::string& folder) override {
    Descriptor opened = open_path(folder, O_RDONLY | O_DIRECTORY);
    if (!opened.valid()) {
      return os_error("open", folder);
    }
    if (::flock(opened.fd(), LOCK_EX | LOCK_NB) == 0) {
      return {std::make_unique<PosixLock>(std::move(opened))};
    }
    if (errno == EWOULDBLOCK) {
      return {nullptr};
    }
    return os_error("lock", folder);
  }

  std::optional<std::uint64_t> free_bytes(const std::string& folder) override {
    struct statvfs info{};
    if (::statvfs(folder.c_str(), &info) != 0) {
      return std::nullopt;
    }
    return std::uint64_t{info.f_bavail} * info.f_frsize;
  }

  const char* sqlite_vfs() override { return nullptr; }
};

}  // namespace

FileSystem& real_files() {
  static PosixFileSystem files;
  return files;
}

Status write_synced(FileSystem& files, const std::string& path, std::string_view bytes) {
  const Result<std::unique_ptr<File>> file = files.open(path);
  if (!file) {
    return file.error();
  }
  Status status = (*file)->truncate(0);
  status = status ? (*file)->write(0, bytes) : status;
  return status ? (*file)->sync() : status;
}

Status write_whole_file(FileSystem& files, const std::string& folder, const std::string& path,
                        std::string_view bytes) {
  Status status = files.make_folder(folder);
  status = status ? write_synced(files, path, bytes) : status;
  return status ? files.sync_folder(folder) : status;
}

}  // namespace weir::store
