#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "support/harness.h"

namespace weir::test {
namespace {

using Verb = engine::Command::Verb;

// The text of each pipeline, by name.
using PipelineTexts = std::map<std::string, std::string>;

std::string configuration_of(std::string_view source, const PipelineTexts& pipelines) {
  std::string yaml = fmt::format("sources: {{s: {{topic: 'in/{{d}}'{}}}}}\npipelines:\n", source);
  for (const auto& [name, text] : pipelines) {
    yaml += fmt::format("  {0}: {{from: s, to: '{0}/{{d}}', {1}}}\n", name, text);
  }
  return yaml;
}

PipelineTexts thresholds(int count) {
  PipelineTexts pipelines;
  for (int i = 0; i < count; ++i) {
    pipelines[fmt::format("p{:02}", i)] = fmt::format(
        "steps: [aggregate: {{window: {{size: 1m, every: 10s}}, fields: {{m: avg(value)}}}}, "
        "alert: {{when: m > {}}}]",
        i);
  }
  return pipelines;
}

std::string keys_described(engine::Engine& engine, const std::string& pipeline,
                           const std::optional<std::string>& key = std::nullopt) {
  std::string text;
  JsonWriter json(text);
  REQUIRE(engine.describe_keys(pipeline, key, 10, json));
  return text;
}

// How many pipelines share the windows of this key.
std::size_t sharers_of(engine::Engine& engine, const std::string& key) {
  return std::ranges::count_if(engine.plan().pipelines, [&](const plan::Pipeline& pipeline) {
    return json_field(keys_described(engine, pipeline.name, key), "keys.0.shares_windows") ==
           "true";
  });
}

TEST_CASE("pipelines with the same windows share them, and each keeps its own alarms and counts") {
  Harness h(configuration_of("", thresholds(70)), 100);
  for (int second = 0; second < 9; ++second) {
    h.send(second * kSecond, "in/a", "1.5");
  }
  CHECK(sharers_of(h.engine(), "a") == 70);
  CHECK(h.engine().stats().pipelines[69].records_in == 9);
  h.tick(10 * kSecond);
  CHECK(h.said({"state", "data.m"}) == "10s p00/a raised 1.5; 10s p01/a raised 1.5");
}

TEST_CASE("a pipeline that is added later shares only the keys that are new to all") {
  Harness h(configuration_of("", thresholds(4)));
  h.send(0, "in/old", "100");
  h.reload(kSecond, configuration_of("", thresholds(5)));
  h.send(2 * kSecond, "in/old", "0");
  h.send(2 * kSecond, "in/new", "0");
  CHECK(sharers_of(h.engine(), "old") == 4);
  CHECK(sharers_of(h.engine(), "new") == 5);
  h.tick(10 * kSecond);
  CHECK(h.said({}) == "10s p00/old; 10s p01/old; 10s p02/old; 10s p03/old");
}

TEST_CASE("windows are no longer shared once memory is short") {
  Harness h("limits: {memory: 262144}\n" + configuration_of("", thresholds(4)), 97);
  h.send(0, "in/first", "0");
  for (int device = 0; !h.engine().stats().memory_is_tight; ++device) {
    h.send(kSecond, fmt::format("in/{}", device), "0");
  }
  CHECK(sharers_of(h.engine(), "first") == 4);
  h.send(2 * kSecond, "in/first", "5");
  CHECK(sharers_of(h.engine(), "first") == 0);
  h.tick(10 * kSecond);
  CHECK(h.said({"data.m"}) == "10s p00/first 2.5; 10s p01/first 2.5; 10s p02/first 2.5");
}

// Runs random pipelines together, and each in an engine of its own, which has nobody to share with.
// The harness also holds their joint output, in its order, against an engine that is restored, and
// so shares nothing, every few inputs.
class SharingTrial {
 public:
  explicit SharingTrial(unsigned seed) : random_(seed), on_device_(seed % 2 == 1) {
    settings_ = pick({"", "", "ttl: 40s, "});
    settings_ += on_device_ ? pick({"", "delay: 3s, ", "idle: 2s, "}) : "";
    before_ = pick({"", "", "where: v != 3, ", "set: {v: v * 2}, "});
    window_ = pick({"10s", "{size: 20s, every: 1s}", "{size: 25s, every: 10s}", "{gap: 4s}",
                    "[{name: a, size: 7s}, {name: b, gap: 3s}]", "10s, empty: true",
                    "20s, early: 6s", "{size: 20s, every: 5s}, lateness: 8s"});
    aggregate_ = pick({"avg(v)", "avg(v)", "median(v)", "last(v)"});
    for (int i = 0; i < 5; ++i) {
      pipelines_[fmt::format("p{}", i)] = random_pipeline();
    }
    together_ = std::make_unique<Harness>(yaml(pipelines_), std::array{1, 13, 1000}[seed % 3]);
    for (const auto& [name, text] : pipelines_) {
      start_alone(name);
    }
  }

  // Returns how many keys were found shared.
  std::size_t run(int inputs) {
    std::size_t shared = 0;
    for (int i = 0; i < inputs; ++i) {
      now_ += below(25) == 0 ? below(60) * kSecond : below(4) * 500 * kMillisecond;
      act();
      compare_outputs();
      if (below(40) == 0 || i + 1 == inputs) {
        compare_state();
        shared += sharers_of(together_->engine(), "a");
      }
    }
    together_->finish();
    for (const auto& [name, alone] : alone_) {
      alone->engine.finish();
    }
    compare_outputs();
    return shared;
  }

 private:
  struct Alone {
    explicit Alone(const std::string& yaml) : engine(load_plan(yaml), sink) {}

    Recorder sink;
    engine::Engine engine;
  };

  int below(int bound) { return static_cast<int>(random_() % static_cast<unsigned>(bound)); }
  std::string pick(const std::vector<std::string>& choices) {
    return choices[random_() % choices.size()];
  }
  Stamp stamp() const { return {now_, kStart + now_ + stepped_}; }
  std::string yaml(const PipelineTexts& pipelines) const {
    return configuration_of(on_device_ ? ", time: t, time_unit: ms" : "", pipelines);
  }

  std::string random_pipeline() {
    const std::string waits = pick({"", ", for: 2500ms", ", repeat: 7s", ", missing: 12s"});
    return fmt::format(
        "{}steps: [{}aggregate: {{window: {}, fields: {{m: '{} + {}'}}}}, "
        "alert: {{when: m > {}{}}}]",
        settings_, before_, window_, aggregate_, below(2), 3 + below(5), waits);
  }

  void start_alone(const std::string& name) {
    alone_[name] = std::make_unique<Alone>(yaml({{name, pipelines_.at(name)}}));
    alone_[name]->engine.start(stamp());
  }

  template <typename Apply>
  void give_all(const Apply& apply) {
    together_->input(now_, apply);
    for (const auto& [name, alone] : alone_) {
      apply(alone->engine, stamp());
    }
  }

  void act() {
    const std::string name = std::next(pipelines_.begin(), random_() % pipelines_.size())->first;
    const auto command = [&](Verb verb) {
      const engine::Command order{.verb = verb, .target = name, .key = "a"};
      give_all([&](engine::Engine& engine, Stamp now) { (void)engine.command(now, order); });
    };
    switch (below(120)) {
      case 0:
        edit(name);
        break;
      case 1:
        command(Verb::kPause);
        break;
      case 2:
      case 3:
      case 4:
        command(Verb::kResume);
        break;
      case 5:
        command(Verb::kForget);
        break;
      case 6:
        quarantine(name);
        break;
      case 7:
        step_wall_clock();
        break;
      case 8:
        lose_broker();
        break;
      default:
        send();
    }
  }

  void edit(const std::string& name) {
    const int kind = below(3);
    if (kind == 0 && pipelines_.size() > 1) {
      pipelines_.erase(name);
      removed_ = name;
    } else {
      pipelines_[kind == 1 ? name : fmt::format("{}{}", pick({"a", "z"}), now_)] =
          random_pipeline();
    }
    together_->reload(now_, yaml(pipelines_));
    alone_.erase(removed_);
    for (const auto& [each, text] : pipelines_) {
      if (!alone_.contains(each)) {
        start_alone(each);
      } else {
        alone_[each]->engine.reload(stamp(), load_plan(yaml({{each, text}})));
      }
    }
  }

  // It lasts for one record, since a restored engine would have to be told again.
  void quarantine(const std::string& name) {
    const std::string payload = reading();
    give_all([&](engine::Engine& engine, Stamp now) {
      engine.tick(now);
      engine.quarantine({name});
      engine.take(now, engine::Message{std::nullopt, "in/b", payload});
      engine.quarantine({});
    });
  }

  void step_wall_clock() {
    const Duration step = (below(200) - 100) * kSecond;
    stepped_ += step;
    together_->step_wall_clock(now_, step);
    give_all([](engine::Engine& engine, Stamp now) { engine.tick(now); });
  }

  void lose_broker() {
    give_all([](engine::Engine& engine, Stamp now) { engine.set_connected(now, 0, false); });
    now_ += below(20) * kSecond;
    give_all([](engine::Engine& engine, Stamp now) { engine.set_connected(now, 0, true); });
  }

  std::string reading() {
    const Duration behind = below(12) == 0 ? below(30) * kSecond : below(400) * kMillisecond;
    const Time time = below(50) == 0 ? 0 : kStart + now_ - behind;
    return fmt::format(R"({{"v": {}, "t": {}}})", below(30) / 3.0, time / kMillisecond);
  }

  void send() {
    const std::string topic = pick({"in/a", "in/a", "in/a", "in/b"});
    const std::string payload = reading();
    give_all([&](engine::Engine& engine, Stamp now) {
      engine.take(now, engine::Message{std::nullopt, topic, payload});
    });
  }

  void compare_outputs() {
    const auto line = [](const Published& out) {
      return fmt::format("{} {} {}\n", out.at, out.topic, out.payload);
    };
    std::map<std::string, std::string> said;
    for (const Published& out : together_->take()) {
      said[out.topic.substr(0, out.topic.find('/'))] += line(out);
    }
    for (const auto& [name, alone] : alone_) {
      std::string expected;
      for (const Published& out : std::exchange(alone->sink.published, {})) {
        expected += line(out);
      }
      REQUIRE(said[name] == expected);
    }
  }

  // All but whether it shares, and its memory, which is reckoned differently if it may.
  static std::string state_of(engine::Engine& engine, const std::string& name) {
    std::string text = keys_described(engine, name);
    for (std::size_t at = 0; (at = text.find("\"memory\"")) != std::string::npos;) {
      text.erase(at, text.find("\"steps\"", at) - at);
    }
    for (const engine::PipelineStats& stats : engine.stats().pipelines) {
      if (stats.name == name) {
        text += fmt::format(" {} in, {} out, {} late", stats.records_in, stats.records_out,
                            stats.drops[Drop::kLate] + stats.drops[Drop::kPartlyLate]);
      }
    }
    return text;
  }

  void compare_state() {
    for (const auto& [name, alone] : alone_) {
      REQUIRE(state_of(together_->engine(), name) == state_of(alone->engine, name));
    }
  }

  std::mt19937 random_;
  bool on_device_;
  std::string settings_;
  std::string before_;
  std::string window_;
  std::string aggregate_;
  PipelineTexts pipelines_;
  std::string removed_;
  std::unique_ptr<Harness> together_;
  std::map<std::string, std::unique_ptr<Alone>> alone_;
  Duration now_ = 0;
  Duration stepped_ = 0;
};

TEST_CASE("a pipeline gives what it would give alone, whatever happens to those it shares with") {
  constexpr unsigned kSeeds = 24;
  unsigned with_sharing = 0;
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    CAPTURE(seed);
    with_sharing += SharingTrial(seed).run(250) > 0 ? 1 : 0;
  }
  CHECK(with_sharing > kSeeds * 3 / 4);
}

}  // namespace
}  // namespace weir::test
