#include "simulation/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "control/protocol.h"
#include "simulation/comparison.h"
#include "simulation/promise.h"

namespace weir::test {
namespace {

// Each message was acknowledged in the end, so each counts once unless a fault may have taken it.
void judge_input(Scenario& scenario, const History& history) {
  require(scenario.world().broker().waiting() == 0, "input is left with the broker");
  std::vector<std::size_t> counted(scenario.readings().size());
  for (const std::size_t number : history) {
    ++counted[number];
  }
  for (const Reading& reading : scenario.readings()) {
    const std::size_t times = counted[reading.number];
    if (times > 1 || (times == 0 && !scenario.allowance().may_lose(reading.number))) {
      throw Broken{fmt::format("reading {} on {} was acknowledged, and counted {} times",
                               reading.number, reading.topic(), times)};
    }
  }
}

std::size_t judge_outputs(Scenario& scenario, const History& history) {
  Leeway leeway{.at_risk = scenario.allowance().at_risk(),
                .lost_histories = scenario.histories().lost(),
                .notices_repeat = scenario.allowance().notices_repeat()};
  for (const FarSide& side : scenario.destinations().sides()) {
    require(side.repeated().empty(),
            "a confirmed output on " + side.repeated() + " was sent again with no crash between");
    leeway.overtaken.insert(side.refused().begin(), side.refused().end());
    leeway.dropped.insert(side.blamed().begin(), side.blamed().end());
  }
  return compare_with_undisturbed(scenario.settings(), scenario.readings(), history,
                                  distinct_outputs(scenario.destinations().taken()), leeway);
}

// The topics of the alerts that `weir alerts` would list as raised.
std::set<std::string> raised_topics(World& world) {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  world.core().machine().engine().describe_alerts(json.key("alerts"));
  json.end_object();
  const Result<control::Document> listing = control::Document::parse(text);
  std::set<std::string> topics;
  for (const Value& alert : (*listing)["alerts"].as_list()) {
    const std::string_view pipeline = alert.member("pipeline").as_text();
    const bool has_topic = pipeline != "paged" && pipeline != plan::kOwnAlert;
    if (alert.member("state").as_text() == "raised" && has_topic) {
      const std::string device(alert.member("key").member("device").as_text());
      topics.insert(fmt::format("{}/{}", pipeline, device));
      if (pipeline == "hot") {
        topics.insert("cloud/hot/" + device);
      }
    }
  }
  return topics;
}

void judge_retained_notices(Scenario& scenario) {
  std::set<std::string> raised = raised_topics(scenario.world());
  for (std::size_t index = 0; index < Destinations::kBrokers; ++index) {
    for (const auto& [topic, payload] : scenario.destinations().broker(index).retained()) {
      require(payload.starts_with("raised") == (raised.erase(topic) > 0),
              fmt::format("the broker retains `{}` on {}, against `weir alerts`", payload, topic));
    }
  }
  if (!raised.empty()) {
    throw Broken{"the broker retains nothing on " + *raised.begin() + ", whose alert is raised"};
  }
}

void judge_housekeeping(Scenario& scenario, const service::DaemonStatus& status) {
  const auto barred =
      std::ranges::count(scenario.readings(), Reading::Kind::kBarred, &Reading::kind);
  require(status.outputs.queued <= static_cast<std::size_t>(barred) * Destinations::kNames.size(),
          "outputs are stuck in the queue");
  require(status.disk.problem.empty(), "the disk did not heal: " + status.disk.problem);
  const auto has_only_its_sources = [&] {
    return scenario.world().broker().filters().size() == (scenario.extended() ? 2U : 1U);
  };
  // Just after it has connected, the daemon also subscribes to its retained notices.
  if (!has_only_its_sources()) {
    scenario.fall_silent(3 * kSecond);
  }
  // A failing disk may have kept the daemon from noting a filter.
  require(has_only_its_sources() || scenario.allowance().had_disk_fault(),
          "the session holds a filter too many");
}

// The scenario notes if either alert comes too soon.
void judge_timers(Scenario& scenario) {
  const auto await_raise = [&](const std::string& topic, Duration within) {
    for (Duration waited = 0; !raised_topics(scenario.world()).contains(topic);) {
      require(waited <= within, "the timer behind " + topic + " was lost");
      const Duration round = std::min(within + kSecond, 30 * kSecond);
      scenario.fall_silent(round);
      waited += round;
    }
  };
  await_raise("beat/0", kBeatMissingAfter);
  // A clock that was set back keeps a window open for up to a minute more.
  scenario.fall_silent(70 * kSecond);
  await_raise("loner/0", kLonerMissingAfter);
}

}  // namespace

void judge(Scenario& scenario, Tally& tally) {
  const History history = scenario.histories().surviving();
  const service::DaemonStatus status = scenario.world().core().status();
  judge_input(scenario, history);
  judge_retained_notices(scenario);
  judge_housekeeping(scenario, status);
  judge_timers(scenario);
  tally["outputs compared"] += judge_outputs(scenario, history);
  require(scenario.broken().empty(), scenario.broken());

  for (const auto& [event, count] : scenario.tally()) {
    tally[event] += count;
  }
  ++tally["seeds compared in full"];
  tally["seeds that lost input, as allowed"] += history.size() < scenario.readings().size() ? 1 : 0;
  tally["seeds that ran out of memory"] += status.drops()[Drop::kMemory] > 0 ? 1 : 0;
}

}  // namespace weir::test
