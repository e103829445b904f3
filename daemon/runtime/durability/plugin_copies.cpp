#include "durability/plugin_copies.h"

#include <fmt/core.h>

#include <functional>
#include <set>
#include <vector>

#include "base/text.h"
#include "plugin/model.h"
#include "plugin/plugin.h"

namespace weir::durability {
namespace {

// An unused copy is kept for three snapshots. The first may have been under way already, the second
// has the new plan, and the third replaces the one that a recovery would fall back on.
constexpr std::uint64_t kSnapshotsToOutlive = 3;

struct Original {
  std::string copy_name;
  std::string title;
  std::function<Result<std::string>()> bytes;
};

std::vector<Original> originals_of(const plan::Plan& plan) {
  std::vector<Original> all;
  all.reserve(plan.plugins.size() + plan.models.size());
  for (const plugin::PluginPtr& each : plan.plugins) {
    all.push_back({plugin::copy_name(each->library->hash()), "plugin " + printable(each->path),
                   [each] { return each->library->bytes(); }});
  }
  for (const plugin::ModelPtr& each : plan.models) {
    all.push_back({plugin::model_copy_name(each->hash()), "model " + printable(each->source().path),
                   [each] { return each->bytes(); }});
  }
  return all;
}

Status save_copy(const Original& original, const store::Folder& folder) {
  const Result<std::string> bytes = original.bytes();
  if (!bytes) {
    return bytes.error();
  }
  return folder.read(original.copy_name) == *bytes ? Status()
                                                   : folder.write(original.copy_name, *bytes);
}

}  // namespace

PluginCopies::PluginCopies(const store::Folder& folder, host::Log& log)
    : folder_(folder), log_(log) {
  if (const auto listed = folder.files().list(folder.path())) {
    for (const store::FileInfo& file : *listed) {
      if (file.name.starts_with(plugin::kCopyPrefix) ||
          file.name.starts_with(plugin::kModelCopyPrefix)) {
        copies_[file.name] = {};
      }
    }
  }
}

void PluginCopies::keep(const plan::Plan& plan) {
  for (const Original& each : originals_of(plan)) {
    const std::string& name = each.copy_name;
    const bool is_kept = copies_.contains(name) && copies_[name].is_checked;
    if (const Status saved = is_kept ? Status() : save_copy(each, folder_)) {
      copies_[name] = {.is_checked = true};
    } else {
      log_.log(host::Severity::kWarning,
               fmt::format("the state folder has no copy of the {}, so a recovery will use "
                           "the file as it is then: {}",
                           each.title, saved.error().message));
    }
  }
}

bool PluginCopies::release_unused(const plan::Plan& plan, std::uint64_t snapshots) {
  std::set<std::string> in_use;
  for (const Original& each : originals_of(plan)) {
    in_use.insert(each.copy_name);
  }
  bool released = false;
  for (auto& [name, copy] : copies_) {
    if (!copy.unused_since && !in_use.contains(name)) {
      copy = {.unused_since = snapshots};
      released = true;
    }
  }
  return released;
}

void PluginCopies::prune(std::uint64_t snapshots) {
  std::erase_if(copies_, [&](const auto& copy) {
    const std::optional<std::uint64_t> since = copy.second.unused_since;
    return since && snapshots >= *since + kSnapshotsToOutlive && folder_.erase(copy.first);
  });
}

}  // namespace weir::durability
