#include "simulation/comparison.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <functional>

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
        taken.insert(number);
        engine.take(now, engine::Message{0, reading.topic(), reading.payload()});
      }
    }
    engine.tick({now.steady + kSecond, now.wall + kSecond});
  }

  std::set<std::size_t> taken;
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

bool holds(const std::vector<std::string>& payloads, const std::string& payload) {
  return std::ranges::find(payloads, payload) != payloads.end();
}

class Comparison {
 public:
  Comparison(const Settings& settings, std::span<const Reading> readings, const History& history,
             const Leeway& leeway)
      : has_plugin_(settings.has_plugin),
        readings_(readings),
        leeway_(leeway),
        run_(has_plugin_, readings, history) {}

  std::size_t judge(Outputs outputs) {
    std::size_t count = 0;
    for (const auto& [topic, expected] : run_.outputs) {
      require_all(topic, outputs[topic]);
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
  void require_all(const std::string& topic, const std::vector<std::string>& actual) {
    auto reached = actual.begin();
    for (const Expected& each : run_.outputs[topic]) {
      const Content content{topic, each.payload};
      const bool keeps_order =
          !leeway_.overtaken.contains(content) && !leeway_.at_risk.contains(each.cause);
      if (keeps_order && holds(actual, each.payload)) {
        reached = std::find(reached, actual.end(), each.payload);
        if (reached == actual.end()) {
          throw Broken{fmt::format("`{}` came out of order on {}", each.payload, topic)};
        }
      } else if (!holds(actual, each.payload) && !leeway_.dropped.contains(content) &&
                 !was_answered_before(each.cause, topic, actual)) {
        throw Broken{fmt::format("`{}` never arrived on {}", each.payload, topic)};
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
          !follows_from_risk(topic, payload)) {
        throw Broken{
            fmt::format("`{}` on {} is more than an undisturbed run gives", payload, topic)};
      }
    }
  }

  // A reading can outlive a crash that takes earlier ones. If its outputs arrived before the
  // crash, they were made from more input, and need not come again in a poorer version.
  bool was_answered_before(std::size_t reading, const std::string& topic,
                           const std::vector<std::string>& actual) {
    const auto is_settled = [&](const Expected& each) {
      return each.cause != reading || holds(actual, each.payload) ||
             leeway_.dropped.contains({topic, each.payload});
    };
    return leeway_.at_risk.contains(reading) && in_a_lost_history([&](UndisturbedRun& run) {
             return run.taken.contains(reading) &&
                    std::ranges::all_of(run.outputs[topic], is_settled);
           });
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

  bool follows_from_risk(const std::string& topic, const std::string& payload) {
    const auto gives_it = [&](UndisturbedRun& run) {
      return std::ranges::any_of(run.outputs[topic], [&](const Expected& each) {
        return each.payload == payload && leeway_.at_risk.contains(each.cause);
      });
    };
    return gives_it(run_) || in_a_lost_history(gives_it);
  }

  // A lost history is run only when something is left to explain.
  bool in_a_lost_history(const std::function<bool(UndisturbedRun&)>& is_so) {
    for (std::size_t index = 0; index < leeway_.lost_histories.size(); ++index) {
      if (index == lost_runs_.size()) {
        lost_runs_.emplace_back(has_plugin_, readings_, leeway_.lost_histories[index]);
      }
      if (is_so(lost_runs_[index])) {
        return true;
      }
    }
    return false;
  }

  const bool has_plugin_;
  const std::span<const Reading> readings_;
  const Leeway& leeway_;
  UndisturbedRun run_;
  std::deque<UndisturbedRun> lost_runs_;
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
    // After a loss, a total can reach an earlier value again by the same position, and so get the
    // same id. Only the last total counts.
    const bool counts = is_new || each.topic.starts_with("arrivals/");
    if (counts && !each.payload.empty()) {  // An empty one only erases what is retained.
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
