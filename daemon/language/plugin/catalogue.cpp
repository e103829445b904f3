#include "plugin/catalogue.h"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "plugin/file.h"

namespace weir::plugin {
namespace {

namespace fs = std::filesystem;

Result<Manifest> vet(const std::string& path, const std::vector<Candidate>& earlier) {
  const Result<File> file = File::open(path);
  Result<Manifest> manifest = file ? read_manifest(*file) : file.error();
  for (const Candidate& other : earlier) {
    if (manifest && other.manifest) {
      if (const Status apart = check_apart(*manifest, *other.manifest, other.path); !apart) {
        return apart.error();
      }
    }
  }
  return manifest;
}

void add_file(const fs::path& path, std::optional<std::size_t> place, bool in_folder,
              std::vector<Candidate>& found) {
  // Also a refused file hides its namesake, which must not take over unnoticed.
  const bool is_hidden = std::ranges::any_of(found, [&](const Candidate& earlier) {
    std::error_code failure;
    return (!place && fs::path(earlier.path).filename() == path.filename()) ||
           fs::equivalent(earlier.path, path, failure);
  });
  if (!is_hidden) {
    found.push_back({path, place, in_folder, vet(path, found)});
  }
}

void add_folder(const fs::path& folder, std::optional<std::size_t> place,
                std::vector<Candidate>& found) {
  std::vector<std::string> paths;
  std::error_code failure;
  for (fs::directory_iterator entry(folder, failure); !failure && entry != fs::directory_iterator();
       entry.increment(failure)) {
    const fs::path& path = entry->path();
    if (path.extension() == ".so" && !path.filename().string().starts_with('.')) {
      paths.push_back(path);
    }
  }
  if (failure && place) {
    found.push_back({folder, place, false, Error{"it cannot be listed: " + failure.message()}});
  }
  std::ranges::sort(paths);
  for (const std::string& path : paths) {
    add_file(path, place, true, found);
  }
}

}  // namespace

std::string installed_folder() {
  std::error_code failure;
  const fs::path home = fs::read_symlink("/proc/self/exe", failure).parent_path();
  // Installed; where it was built; and copied from there to the folder above.
  for (const char* way : {"../lib/weir/plugins", "plugins", "release/plugins"}) {
    if (!home.empty() && fs::is_directory(home / way, failure)) {
      return (home / way).lexically_normal();
    }
  }
  return "";
}

std::vector<Candidate> find_plugins(std::span<const std::string> places) {
  std::vector<Candidate> found;
  for (std::size_t place = 0; place < places.size(); ++place) {
    std::error_code failure;
    if (fs::is_directory(places[place], failure)) {
      add_folder(places[place], place, found);
    } else {
      add_file(places[place], place, false, found);
    }
  }
  add_folder(installed_folder(), std::nullopt, found);
  return found;
}

}  // namespace weir::plugin
