#include "simulation/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "engine/engine.h"
#include "simulation/promise.h"
#include "world/world.h"

namespace weir::test {
namespace {

struct Expected {
  std::string payload;
  std::size_t cause = 0;  // The reading that brought it on.
};

// A bare engine with ample memory, which has no disk, broker or fault.
class UndisturbedRun final : private engine::Sink {
 public:
  UndisturbedRun(bool has_plugin, std::span<const Reading> readings, const History& history) {
    engine::Engine engine(plan_from(Settings{.has_plugin = has_plugin}.yaml(false)), *this);
    const Stamp now{World::kDawn, World::kDawn};
    engine.start(now);
    for (const std::size_t number : history) {
      if (const Reading& reading = readings[number]; reading.kind == Reading::Kind::kSensor) {
        cause_ = number;
        engine.take(now, engine::Message{0, reading.topic(), reading.payload()});
      }
    }
    engine.tick({now.steady + kSecond, now.wall + kSecond});
  }

  std::map<std::string, std::vector<Expected>> outputs;

 private:
  void publish(const engine::Publication& publication) override {
    if (follows_from_order(publication.topic)) {
      outputs[std::string(publication.topic)].push_back({std::string(publication.payload), cause_});
    }
  }
  void warn(std::string_view /*message*/) override {}

  std::size_t cause_ = 0;
};

class Comparison {
 public:
  Comparison(const Settings& settings, std::span<const Reading> readings, const History& history,
             const Leeway& leeway)
      : has_plugin_(settings.has_plugin),
        readings_(readings),
        leeway_(leeway),
        run_(has_plugin_, readings, history) {
    note_doubtful(run_);
  }

  std::size_t judge(Outputs outputs) {
    std::size_t count = 0;
    for (const auto& [topic, expected] : run_.outputs) {
      require_all(topic, expected, outputs[topic]);
      count += expected.size();
    }
    for (const auto& [topic, actual] : outputs) {
      if (follows_from_order(topic)) {
        require_no_more(topic, actual);
      }
    }
    return count;
  }

 private:
  void require_all(const std::string& topic, const std::vector<Expected>& expected,
                   const std::vector<std::string>& actual) const {
    auto reached = actual.begin();
    for (const Expected& each : expected) {
      const Content content{topic, each.payload};
      if (const auto found = std::find(reached, actual.end(), each.payload);
          found != actual.end()) {
        reached = leeway_.overtaken.contains(content) ? reached : found;
      } else if (std::ranges::count(actual, each.payload) > 0) {
        require(leeway_.overtaken.contains(content),
                fmt::format("`{}` came out of order on {}", each.payload, topic));
      } else {
        require(leeway_.dropped.contains(content),
                fmt::format("`{}` never arrived on {}", each.payload, topic));
      }
    }
  }

  void require_no_more(const std::string& topic, const std::vector<std::string>& actual) {
    std::set<std::string> awaited;
    for (const Expected& each : run_.outputs[topic]) {
      awaited.insert(each.payload);
    }
    for (const std::string& payload : actual) {
      if (awaited.erase(payload) == 0 && !is_fair_repeat(topic, payload) &&
          !is_doubtful({topic, payload})) {
        throw Broken{
            fmt::format("`{}` on {} is more than an undisturbed run gives", payload, topic)};
      }
    }
  }

  // A notice that is sent again names a reading of its device, and tells the truth about it.
  bool is_fair_repeat(const std::string& topic, const std::string& payload) const {
    if (!leeway_.notices_repeat || topic.find("hot/") == std::string::npos) {
      return false;
    }
    const Reading& reading = readings_[std::stoul(payload.substr(payload.find(' ')))];
    return reading.hot == payload.starts_with("raised") &&
           topic.ends_with(fmt::format("/{}", reading.device));
  }

  // A lost history is run only when something is left to explain.
  bool is_doubtful(const Content& content) {
    while (!doubtful_.contains(content) && histories_run_ < leeway_.lost_histories.size()) {
      note_doubtful({has_plugin_, readings_, leeway_.lost_histories[histories_run_++]});
    }
    return doubtful_.contains(content);
  }

  void note_doubtful(const UndisturbedRun& run) {
    for (const auto& [topic, outputs] : run.outputs) {
      for (const Expected& each : outputs) {
        if (leeway_.at_risk.contains(each.cause)) {
          doubtful_.emplace(topic, each.payload);
        }
      }
    }
  }

  const bool has_plugin_;
  const std::span<const Reading> readings_;
  const Leeway& leeway_;
  UndisturbedRun run_;
  std::set<Content> doubtful_;  // The outputs of readings at risk, in any history.
  std::size_t histories_run_ = 0;
};

}  // namespace

Outputs distinct_outputs(std::span<const Broker::Publication> publications) {
  Outputs outputs;
  std::map<std::string_view, const Broker::Publication*> by_id;
  for (const Broker::Publication& each : publications) {
    const auto [first, is_new] = by_id.emplace(each.id, &each);
    if (first->second->topic != each.topic || first->second->payload != each.payload) {
      throw Broken{"one weir-id stood for two messages on " + each.topic};
    }
    if (is_new && !each.payload.empty()) {  // An empty one only erases what is retained.
      outputs[each.topic].push_back(each.payload);
    }
  }
  return outputs;
}

std::size_t compare_with_undisturbed(const Settings& settings, std::span<const Reading> readings,
                                     const History& history, const Outputs& outputs,
                                     const Leeway& leeway) {
  std::size_t compared = Comparison(settings, readings, history, leeway).judge(outputs);
  for (std::size_t device = 0; device < kDevices; ++device) {
    const auto sent = std::ranges::count_if(history, [&](std::size_t number) {
      return readings[number].kind == Reading::Kind::kSensor && readings[number].device == device;
    });
    const auto totals = outputs.find(fmt::format("arrivals/{}", device));
    const std::string counted = totals == outputs.end() ? "0" : totals->second.back();
    require(std::stol(counted) == sent,
            fmt::format("windows on arrival time counted {} of {} readings", counted, sent));
    ++compared;
  }
  return compared;
}

}  // namespace weir::test
