#include "input/plugin_watch.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "config/plugins.h"
#include "engine/engine.h"
#include "os/file_stamp.h"
#include "plugin/trial.h"

namespace weir::input {
namespace {

Result<std::shared_ptr<const plan::Plan>> swapped_plan(const config::Loaded& loaded) {
  if (!loaded.plan) {
    const auto error = std::ranges::find(loaded.diagnostics, config::Diagnostic::Level::kError,
                                         &config::Diagnostic::level);
    return Error{"the configuration does not work with it: " + error->message};
  }
  return loaded.plan;
}

// These two give null if the file holds the very thing that runs.
Result<std::shared_ptr<const plan::Plan>> plan_with_file_of(const plugin::Plugin& old,
                                                            const plan::Plan& running) {
  const Result<plugin::PluginPtr> next = plugin::load_plugin(old.path);
  if (!next) {
    return next.error();
  }
  if ((*next)->library == old.library) {
    return {nullptr};
  }
  return swapped_plan(config::swap_plugin(running, *next));
}

Result<std::shared_ptr<const plan::Plan>> plan_with_file_of(const plugin::Model& old,
                                                            const plan::Plan& running) {
  const Result<plugin::ModelPtr> next = old.successor();
  if (!next) {
    return next.error();
  }
  if (!*next) {
    return {nullptr};
  }
  return swapped_plan(config::swap_model(running, *next));
}

// The new file is first loaded in a child process, where a crash does no harm.
template <typename Old>
Result<std::shared_ptr<const plan::Plan>> tried_plan_with_file_of(const Old& old,
                                                                  const plan::Plan& running) {
  const Status tried = plugin::try_in_child([&] { std::ignore = plan_with_file_of(old, running); });
  return tried ? plan_with_file_of(old, running) : tried.error();
}

void log_swap(const std::string& path, const std::vector<engine::StateChange>& changes,
              host::Log& log) {
  log.log(host::Severity::kInfo, fmt::format("swapping in the changed plugin {}", printable(path)));
  for (const engine::StateChange& change : changes) {
    if (!change.kept) {
      log.log(host::Severity::kWarning,
              fmt::format("pipeline {}: {} starts afresh, as the plugin's state version differs",
                          change.pipeline, printable(change.piece)));
    }
  }
}

}  // namespace

std::shared_ptr<const plan::Plan> PluginWatch::step(const plan::Plan& running,
                                                    const engine::Engine& engine, Time now) {
  if (running.plugins.empty()) {
    seen_.clear();
  }
  if (now < due(running)) {
    return nullptr;
  }
  next_look_ = now + kLookEvery;
  std::erase_if(seen_, [&](const auto& entry) {
    const auto is_named = [&](const auto& model) { return model->source().name == entry.first; };
    return std::ranges::count(running.plugins, entry.first, &plugin::Plugin::path) == 0 &&
           std::ranges::none_of(running.models, is_named);
  });
  for (const plugin::PluginPtr& old : running.plugins) {
    if (!wants_judging(old->path, old->path, old->library->hash())) {
      continue;
    }
    const auto plan = tried_plan_with_file_of(*old, running);
    if (!plan) {
      refuse(old->path, plugin::describe_refusal(old->path, plan.error()));
    } else if (*plan) {
      log_swap(old->path, engine.preview_reload(*plan), log_);
      return *plan;
    }
  }
  for (const plugin::ModelPtr& old : running.models) {
    const plugin::ModelSource& source = old->source();
    if (!wants_judging(source.name, source.path, old->hash())) {
      continue;
    }
    const auto plan = tried_plan_with_file_of(*old, running);
    if (!plan) {
      refuse(source.name, plugin::describe_refusal(source, plan.error()));
    } else if (*plan) {
      log_.log(host::Severity::kInfo,
               fmt::format("swapping in the changed model `{}`", source.name));
      return *plan;
    }
  }
  return nullptr;
}

bool PluginWatch::wants_judging(const std::string& key, const std::string& path,
                                const std::string& running) {
  Seen& seen = seen_[key];
  if (const Fingerprint stamp = os::stamp_of(path).version; stamp != seen.stamp) {
    seen = {stamp};
    return false;
  }
  // A reload may bring in what it read before the file's last change.
  if (std::exchange(seen.judged_against, running) == running) {
    return false;
  }
  seen.refusal.clear();
  return true;
}

void PluginWatch::refuse(const std::string& key, std::string refusal) {
  log_.log(host::Severity::kError, refusal + "; the old one keeps running");
  seen_[key].refusal = std::move(refusal);
}

std::vector<std::string> PluginWatch::refusals() const {
  std::vector<std::string> all;
  for (const auto& [key, seen] : seen_) {
    if (!seen.refusal.empty()) {
      all.push_back(seen.refusal);
    }
  }
  return all;
}

}  // namespace weir::input
