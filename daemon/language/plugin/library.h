// A plugin's code in memory. It is loaded from a private copy, so the file may be overwritten, and
// is unloaded when the last owner lets go. Any thread may call.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "plugin/file.h"
#include "plugin/guard.h"
#include "plugin/manifest.h"

namespace weir::plugin {

class Library {
 public:
  // Equal bytes are loaded only once at a time. The path only names them for people.
  static Result<std::shared_ptr<const Library>> load(std::string_view bytes,
                                                     const std::string& path);
  // Null unless it is loaded.
  static std::shared_ptr<const Library> find(const std::string& hash);
  // The library that has that address, or null.
  static std::shared_ptr<const Library> holding(const void* address);
  static std::string hash_of(std::string_view bytes);

  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library();

  const std::string& hash() const { return hash_; }
  const Manifest& manifest() const { return manifest_; }
  const Guard& guard() const { return *guard_; }
  Result<std::string> bytes() const { return copy_.read(0, copy_.size()); }
  // The plugin's own struct for one of its offers.
  const void* definition(const Offer& offer) const;

 private:
  Library(std::string hash, const std::string& path, File copy, Manifest manifest)
      : hash_(std::move(hash)),
        guard_(Guard::of(hash_, "plugin " + path)),
        copy_(std::move(copy)),
        manifest_(std::move(manifest)) {}

  Status link();

  std::string hash_;
  std::shared_ptr<const Guard> guard_;
  File copy_;
  Manifest manifest_;
  void* handle_ = nullptr;
  const void* exported_ = nullptr;
};

}  // namespace weir::plugin
