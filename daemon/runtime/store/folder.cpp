#include "store/folder.h"

#include <fmt/core.h>

#include <charconv>
#include <utility>

namespace weir::store {
namespace {

constexpr std::string_view kIdentityFile = "identity";

// The number that follows `label` in the identity file.
template <typename Number>
std::optional<Number> labelled(std::string_view text, std::string_view label, int base) {
  const std::size_t at = text.find(label);
  if (at == std::string_view::npos) {
    return std::nullopt;
  }
  text.remove_prefix(at + label.size());
  Number number = 0;
  const auto parsed = std::from_chars(text.begin(), text.end(), number, base);
  return parsed.ec == std::errc() ? std::optional(number) : std::nullopt;
}

}  // namespace

Status check_format(std::string_view folder, std::int64_t version) {
  if (version > kFormatVersion) {
    return Error{fmt::format(
        "the state folder {} is from a newer version of Weir (format {}; this one reads up to {}); "
        "upgrade Weir, or give another --state-dir",
        folder, version, kFormatVersion)};
  }
  return {};
}

bool has_been_used(FileSystem& files, const std::string& folder) {
  const auto identity = files.read(folder + "/" + std::string(kIdentityFile));
  return identity && identity->has_value();
}

Folder::Folder(FileSystem& files, std::string path, std::unique_ptr<FolderLock> lock)
    : files_(&files), path_(std::move(path)), lock_(std::move(lock)) {}

Result<Folder> Folder::open(FileSystem& files, std::string path, std::uint64_t fresh_id) {
  if (const Status made = files.make_folder(path); !made) {
    return Error{made.error().message + "; give another --state-dir"};
  }
  Result<std::unique_ptr<FolderLock>> lock = files.lock(path);
  if (!lock) {
    return lock.error();
  }
  if (*lock == nullptr) {
    return Error{"the state folder " + path +
                 " is in use: another daemon is running on it and holds its lock"};
  }
  Folder folder(files, std::move(path), std::move(*lock));
  const Result<std::optional<std::string>> identity = files.read(folder.path_of(kIdentityFile));
  if (!identity) {
    return identity.error();
  }
  const std::string text = identity->value_or("");
  const std::int64_t version = labelled<std::int64_t>(text, "format ", 10).value_or(0);
  if (const Status readable = check_format(folder.path_, version); !readable) {
    return readable.error();
  }
  const std::optional<std::uint64_t> id = labelled<std::uint64_t>(text, "\nid ", 16);
  folder.id_ = id.value_or(fresh_id);
  folder.public_id_ = std::make_unique<std::atomic<std::uint64_t>>(folder.id_);
  folder.identity_saved_ = id && version == kFormatVersion;
  return folder;
}

Status Folder::save_identity() {
  if (identity_saved_) {
    return {};
  }
  Status saved = write(kIdentityFile, fmt::format("format {}\nid {:016x}\n", kFormatVersion, id_));
  identity_saved_ = static_cast<bool>(saved);
  return saved;
}

std::optional<std::string> Folder::read(std::string_view name) const {
  Result<std::optional<std::string>> content = files_->read(path_of(name));
  return content ? std::move(*content) : std::nullopt;
}

Status Folder::write(std::string_view name, std::string_view content) const {
  const std::string draft = path_of(name) + ".new";
  Status status = write_synced(*files_, draft, content);
  status = status ? files_->rename(draft, path_of(name)) : status;
  return status ? files_->sync_folder(path_) : status;
}

Status Folder::erase(std::string_view name) const {
  const Status removed = files_->remove(path_of(name));
  return removed ? files_->sync_folder(path_) : removed;
}

}  // namespace weir::store
