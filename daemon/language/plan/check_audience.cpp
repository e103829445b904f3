// Warnings of alarms that nobody would hear of.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "plan/compiler.h"

namespace weir::plan {
namespace {

// For each pipeline: whether what leaves it can reach a topic or a plugin, by whatever way.
std::vector<bool> find_published(const Plan& plan, std::span<const Finished> pipelines) {
  std::vector<bool> published(plan.pipelines.size());
  for (std::size_t i = plan.pipelines.size(); i-- > 0;) {
    const auto leaves = [](const draft::Output& output) {
      return output.settings.table() == nullptr;
    };
    published[i] = published[i] || std::ranges::any_of(pipelines[i].draft->outputs, leaves);
    for (const Input& input : plan.pipelines[i].inputs) {
      if (published[i] && input.kind == Input::Kind::kPipeline) {
        published[input.index] = true;
      }
    }
  }
  return published;
}

void check_alerts_are_heard(const draft::Alerts& alerts, const Plan& plan, Compiler& compiler) {
  for (const draft::Alert& alert : alerts.alerts) {
    const std::string& name = alert.settings.name;
    const auto takes = [&](const Policy& policy) { return policy.takes(name); };
    if (!alert.settings.internal && std::ranges::none_of(plan.policies, takes)) {
      compiler.warn(alert.origin,
                    fmt::format("the alert `{}` reaches no topic and no policy", name),
                    "give its pipeline a `to`, or name it under `notify`; if it only serves in "
                    "`unless`, say `internal: true`");
    }
  }
}

// The usual week of a policy's schedules, on the clock of the first of them.
class UsualWeek {
 public:
  UsualWeek(const Plan& plan, const Policy& policy) : policy_(policy) {
    for (const Route& route : policy.routes) {
      for (const std::vector<std::size_t>* listed : {&route.during, &route.except}) {
        for (const std::size_t index : *listed) {
          add(index, plan.schedules[index].written);
        }
      }
    }
  }

  // Such as `sat 14:00 to mon 07:00`.
  std::vector<std::string> gaps() const {
    constexpr Duration kWeek = 7 * kDay;
    // It begins where somebody is on duty, so that a gap over Sunday night is one gap.
    Time start = Timetable::kMonday;
    while (start < Timetable::kMonday + kWeek && !is_covered(start)) {
      start = next_edge(start);
    }
    if (start >= Timetable::kMonday + kWeek) {
      return {"the whole week"};
    }
    std::vector<std::string> found;
    for (Time time = start; time < start + kWeek; time = next_edge(time)) {
      const Time from = time;
      while (!is_covered(time)) {
        time = next_edge(time);
      }
      if (time > from) {
        found.push_back(Timetable::weekly_text(from) + " to " + Timetable::weekly_text(time));
      }
    }
    return found;
  }

 private:
  struct Week {
    Timetable times;
    Duration ahead = 0;  // Of the first schedule's clock.
  };

  void add(std::size_t index, const Timetable& written) {
    constexpr Time kInJanuary = 1'768'435'200 * kSecond;
    const Duration offset = written.zone().local(kInJanuary).utc_offset;
    first_offset_ = weeks_.empty() ? offset : first_offset_;
    weeks_.try_emplace(index, Week{written.weekly(), offset - first_offset_});
  }

  bool is_covered(Time time) const {
    return std::ranges::any_of(policy_.routes, [&](const Route& route) {
      return route.is_on_duty([&](std::size_t index) {
        const Week& week = weeks_.at(index);
        return week.times.contains(time + week.ahead);
      });
    });
  }

  Time next_edge(Time time) const {
    Time edge = kNever;
    for (const auto& [index, week] : weeks_) {
      edge = std::min(edge, shifted(week.times.next_edge(time + week.ahead), -week.ahead));
    }
    return edge;
  }

  const Policy& policy_;
  std::map<std::size_t, Week> weeks_;  // By place in the plan.
  Duration first_offset_ = 0;
};

void check_duty(const Policy& policy, draft::Origin origin, const Plan& plan, Compiler& compiler) {
  constexpr std::size_t kMostGaps = 3;
  // A rota in a table may cover any hour.
  const auto has_rota = [&](const Route& route) {
    return std::ranges::any_of(
        route.during, [&](std::size_t index) { return plan.schedules[index].table.has_value(); });
  };
  if (policy.routes.empty() || std::ranges::any_of(policy.routes, has_rota)) {
    return;
  }
  std::vector<std::string> gaps = UsualWeek(plan, policy).gaps();
  if (const std::size_t count = gaps.size(); count > kMostGaps) {
    gaps.resize(kMostGaps);
    gaps.push_back(fmt::format("and {} more", count - kMostGaps));
  }
  if (!gaps.empty()) {
    compiler.warn(origin,
                  fmt::format("nobody is on duty for the policy `{}`: {}", policy.name,
                              fmt::join(gaps, ", ")),
                  "alarms of those hours wait for the next shift; a contact with `except` can "
                  "take them");
  }
}

}  // namespace

void check_audience(const Plan& plan, std::span<const Finished> pipelines, Compiler& compiler) {
  if (compiler.draft().saved || compiler.draft().flawed || compiler.has_errors()) {
    return;
  }
  const std::vector<bool> published = find_published(plan, pipelines);
  for (std::size_t i = 0; i < pipelines.size(); ++i) {
    for (const draft::Step& step : pipelines[i].draft->steps) {
      if (const auto* alerts = step.as<draft::Alerts>(); alerts != nullptr && !published[i]) {
        check_alerts_are_heard(*alerts, plan, compiler);
      }
    }
  }
  for (std::size_t i = 0; i < plan.policies.size(); ++i) {
    check_duty(plan.policies[i], compiler.draft().policies[i].origin, plan, compiler);
  }
}

}  // namespace weir::plan
