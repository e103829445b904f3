#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "plan/compiler.h"

namespace weir::plan {
namespace {

class AlertNames {
 public:
  explicit AlertNames(Compiler& compiler) : compiler_(compiler) {}

  // A `misplaced` alert follows another. That error already asks for a name, so none is added.
  void add(const draft::Alert& alert, const Finished& pipeline, bool misplaced) {
    const auto [entry, is_new] = alerts_.try_emplace(alert.settings.name, &alert, &pipeline);
    if (is_new) {
      names_.emplace_back(alert.settings.name);
    } else if (!alert.settings.name.empty() && !misplaced) {
      compiler_.error(alert.origin,
                      fmt::format("the pipeline `{}` already has an alert named `{}`",
                                  entry->second.pipeline->draft->settings.name, entry->first),
                      "give this one another `name`");
    }
  }

  void check_unless() {
    for (const std::string_view name : names_) {
      Entry& entry = alerts_.at(name);
      for (const draft::Name& other : entry.alert->unless) {
        if (std::ranges::count(compiler_.registry().schedules, other.text) == 0) {
          link(entry, other);
        }
      }
    }
  }

  void check_schedules() {
    for (const draft::Schedule& schedule : compiler_.draft().schedules) {
      if (const std::string& name = schedule.settings.name; alerts_.contains(name)) {
        compiler_.error(schedule.origin, fmt::format("there is already an alert named `{}`", name),
                        "rename one of them: `unless` takes the names of both");
      }
    }
  }

 private:
  struct Entry {
    Entry(const draft::Alert* written, const Finished* owner) : alert(written), pipeline(owner) {}

    const draft::Alert* alert;
    const Finished* pipeline;
    std::vector<const Entry*> held_by;
  };

  static bool reaches(const Entry& from, const Entry& to) {
    std::set<const Entry*> seen;
    std::vector<const Entry*> pending = {&from};
    while (!pending.empty() && pending.back() != &to) {
      const Entry* next = pending.back();
      pending.pop_back();
      if (seen.insert(next).second) {
        pending.insert(pending.end(), next->held_by.begin(), next->held_by.end());
      }
    }
    return !pending.empty();
  }

  void link(Entry& entry, const draft::Name& name) {
    const auto found = alerts_.find(name.text);
    if (found == alerts_.end()) {
      if (!compiler_.draft().doubtful) {
        const std::vector<std::string>& schedules = compiler_.registry().schedules;
        std::vector<std::string_view> known = names_;
        known.insert(known.end(), schedules.begin(), schedules.end());
        compiler_.error(
            name.origin,
            fmt::format("unknown alert{} `{}`", schedules.empty() ? "" : " or schedule", name.text),
            suggest_among(name.text, known));
      }
      return;
    }
    const Entry& other = found->second;
    if (reaches(other, entry)) {
      compiler_.error(name.origin,
                      fmt::format("a cycle of `unless`: through `{}`, `{}` would hold itself back",
                                  name.text, entry.alert->settings.name),
                      "let only the cause hold back its effects");
      return;
    }
    entry.held_by.push_back(&other);

    const Flow& own = entry.pipeline->flow;
    const Flow& others = other.pipeline->flow;
    const auto is_shared = [&](const std::string& field) { return own.keyed_by(field); };
    if (!own.doubtful && !others.doubtful && !std::ranges::all_of(others.stream.key, is_shared)) {
      compiler_.error(
          name.origin,
          fmt::format("`{}` is keyed by {}, which is neither this alert's key {} nor a part of it",
                      name.text, key_text(others.stream.key), key_text(own.stream.key)),
          "use `by` to key it by fields that this alert has too");
    }
  }

  Compiler& compiler_;
  std::map<std::string_view, Entry> alerts_;
  std::vector<std::string_view> names_;
};

}  // namespace

void check_alert_names(std::span<const Finished> pipelines, Compiler& compiler) {
  AlertNames names(compiler);
  for (const Finished& pipeline : pipelines) {
    bool follows_alert = false;
    for (const draft::Step& step : pipeline.draft->steps) {
      const auto* alerts = step.as<draft::Alerts>();
      if (alerts != nullptr) {
        for (const draft::Alert& alert : alerts->alerts) {
          names.add(alert, pipeline, follows_alert);
        }
      }
      follows_alert = alerts != nullptr;
    }
  }
  names.check_schedules();
  names.check_unless();
}

}  // namespace weir::plan
