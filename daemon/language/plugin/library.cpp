#include "plugin/library.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <weir/plugin.h>

#include <map>
#include <utility>

#include "base/hash.h"
#include "base/mutex.h"
#include "base/text.h"

namespace weir::plugin {
namespace {

struct LoadedLibraries {
  Mutex mutex;
  std::map<std::string, std::weak_ptr<const Library>> by_hash ABSL_GUARDED_BY(mutex);
};

LoadedLibraries& loaded_libraries() {
  static LoadedLibraries loaded;
  return loaded;
}

const void* base_of_object_at(const void* address) {
  Dl_info found{};
  return ::dladdr(address, &found) != 0 ? found.dli_fbase : nullptr;
}

}  // namespace

std::string Library::hash_of(std::string_view bytes) {
  return fmt::format("{:016x}", stable_hash(bytes));
}

std::shared_ptr<const Library> Library::find(const std::string& hash) {
  LoadedLibraries& loaded = loaded_libraries();
  const MutexLock lock(loaded.mutex);
  std::erase_if(loaded.by_hash, [](const auto& entry) { return entry.second.expired(); });
  const auto found = loaded.by_hash.find(hash);
  return found == loaded.by_hash.end() ? nullptr : found->second.lock();
}

std::shared_ptr<const Library> Library::holding(const void* address) {
  const void* base = base_of_object_at(address);
  LoadedLibraries& loaded = loaded_libraries();
  const MutexLock lock(loaded.mutex);
  for (const auto& [hash, known] : loaded.by_hash) {
    if (auto library = known.lock(); library && base_of_object_at(library->exported_) == base) {
      return library;
    }
  }
  return nullptr;
}

Result<std::shared_ptr<const Library>> Library::load(std::string_view bytes,
                                                     const std::string& path) {
  const std::string hash = hash_of(bytes);
  if (std::shared_ptr<const Library> known = find(hash)) {
    return known;
  }
  Result<File> copy = File::sealed("weir-plugin-" + hash, bytes);
  if (!copy) {
    return copy.error();
  }
  Result<Manifest> manifest = read_manifest(*copy);
  if (!manifest) {
    return manifest.error();
  }
  const std::shared_ptr<Library> library(
      new Library(hash, path, std::move(*copy), std::move(*manifest)));
  if (const Status linked = library->link(); !linked) {
    return linked.error();
  }
  LoadedLibraries& loaded = loaded_libraries();
  const MutexLock lock(loaded.mutex);
  loaded.by_hash[hash] = library;
  return {library};
}

Status Library::link() {
  const std::string alias = copy_.alias();
  handle_ = guard_->call(Work::kLoad, ::dlopen, alias.c_str(), RTLD_NOW | RTLD_LOCAL);
  exported_ = handle_ != nullptr ? ::dlsym(handle_, kExportedSymbol) : nullptr;
  if (exported_ != nullptr) {
    return {};
  }
  const char* failure = ::dlerror();  // NOLINT(concurrency-mt-unsafe): glibc's is per thread.
  std::string_view cause = failure != nullptr ? failure : "";
  cause.remove_prefix(cause.starts_with(alias + ": ") ? alias.size() + 2 : 0);
  return Error{"it cannot be loaded: " + printable(cause)};
}

Library::~Library() {
  if (handle_ == nullptr) {
    return;
  }
  guard_->call(Work::kLoad, ::dlclose, handle_);
  // The dynamic linker knows a library by its path. If it holds on to this one, as it may for C++,
  // the next plugin to get the same descriptor would be taken for it.
  if (void* still_loaded = ::dlopen(copy_.alias().c_str(), RTLD_NOW | RTLD_NOLOAD)) {
    ::dlclose(still_loaded);
    copy_.abandon();
  }
}

const void* Library::definition(const Offer& offer) const {
  return static_cast<const WeirPlugin*>(exported_)->exports[offer.index].definition;
}

}  // namespace weir::plugin
