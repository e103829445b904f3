// Many pipelines that judge the same average against different thresholds, and what a window keeps
// for a key. The engine alone, from a message's bytes on.
#include <fmt/core.h>

#include <string>

#include "bench/report.h"
#include "config/load.h"
#include "engine/engine.h"

namespace weir::bench {
namespace {

constexpr Time kEpoch = 1'767'225'600 * kSecond;

// An engine with the source `s` and these pipelines, which have nothing to publish.
class QuietSite final : engine::Sink {
 public:
  explicit QuietSite(const std::string& pipelines)
      : engine_(plan_of("sources: {s: {topic: 'site/{device}'}}\npipelines:\n" + pipelines),
                *this) {
    engine_.start({0, kEpoch});
  }

  void send(Time at, std::string_view topic) {
    constexpr std::string_view kReading =
        R"({"temp":-19.25,"humidity":41.5,"battery":93,"rssi":-64,"door":false,"seq":1000017})";
    engine_.take({at, kEpoch + at}, engine::Message{0, topic, kReading});
  }

 private:
  static std::shared_ptr<const plan::Plan> plan_of(const std::string& yaml) {
    const config::Loaded loaded = config::load_text(yaml);
    check(loaded.plan != nullptr, "the benchmark's configuration is wrong");
    return loaded.plan;
  }

  void publish(const engine::Publication& /*publication*/) override { bug("an alarm was raised"); }
  void warn(std::string_view /*message*/) override { bug("the benchmark's input was refused"); }

  engine::Engine engine_;
};

// Pipelines whose `ttl` differs share nothing.
double reading_ns(int pipelines, bool alike = true) {
  constexpr int kReadings = 1200;
  std::string yaml;
  for (int i = 0; i < pipelines; ++i) {
    yaml += fmt::format(R"(
  above{0}:
    from: s
    ttl: {1}h
    steps:
      - aggregate: {{window: {{size: 10m, every: 10s}}, fields: {{mean: avg(temp)}}}}
      - alert: {{when: mean > {0}, for: 5m}}
    to: alerts/{0}/{{device}}
)",
                        i, alike ? 24 : 24 + i);
  }
  QuietSite site(yaml);
  Time now = 0;
  const auto pass = [&] {
    for (int i = 0; i < kReadings; ++i, now += kSecond) {
      site.send(now, "site/freezer");
    }
  };
  pass();
  return best_ns(kReadings, pass, 9);
}

double key_bytes(std::string_view step) {
  constexpr int kKeys = 10'000;
  QuietSite site(fmt::format("  p: {{from: s, to: out, steps: [{}]}}\n", step));
  const HeapMeter heap;
  for (int i = 0; i < kKeys; ++i) {
    site.send(0, fmt::format("site/d{}", i));
  }
  return static_cast<double>(heap.live_bytes()) / kKeys;
}

void sharing() {
  heading("Windows in the engine");
  const double shared = reading_ns(300);
  ratio("300 pipelines with one average, against 1", shared, reading_ns(1), "ns", at_most(10));
  speedup("the same, against 300 that share nothing", shared, reading_ns(300, false), "ns");
  // A second average adds its own state to a key, and nothing else.
  const std::string average = "aggregate: {window: 1m, fields: {temp: avg(temp)}}";
  figure("a tumbling average, a key", key_bytes(average + ", " + average) - key_bytes(average), "B",
         at_most(150));
}

}  // namespace
}  // namespace weir::bench

int main() { weir::bench::sharing(); }
