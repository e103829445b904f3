// An engine with a tracer keeps every key's alerts in full, so it is the oracle for one without.
#include <fmt/core.h>

#include <array>
#include <random>

#include "engine/tracer.h"
#include "support/harness.h"

namespace weir::test {
namespace {

struct UnpackedOracle final : engine::Sink, engine::Tracer {
  void publish(const engine::Publication& out) override { seen.publish(out); }
  void warn(std::string_view /*message*/) override {}
  engine::Tracer* tracer() override { return this; }
  bool follows(const engine::Spot& /*spot*/) override { return false; }

  Recorder seen;
};

// All that can be seen of its state.
std::map<std::string, std::string> insides_of(engine::Engine& engine) {
  SavedRows saved;
  engine.save(engine::Save::kAll, saved);
  JsonWriter json(saved.rows["described"]);
  REQUIRE(engine.describe_keys("p", std::nullopt, 100, json));
  return saved.rows;
}

// Mostly a quiet one.
std::string random_reading(std::mt19937& random, Time wall) {
  const std::array<std::string, 6> odd = {
      R"("t":9,"u":9)", R"("t":4,"u":1)",   R"("battery":3)",
      R"("t":1)",       R"("t":1,"u":[1])", R"("t":1,"u":1,"x":")" + std::string(600, 'x') + '"'};
  const Duration behind = random() % 30 == 0 ? kMinute : 0;
  return fmt::format(R"({{"ts":{},{}}})", (wall - behind) / kSecond,
                     random() % 12 == 0 ? odd[random() % odd.size()]
                                        : fmt::format(R"("t":-{}.5,"u":0)", random() % 100));
}

TEST_CASE("a quiet key's packed alerts behave, save and show as full ones do") {
  const auto configuration = [](const char* pipeline, std::string_view when) {
    return load_plan(fmt::format(
        "sources: {{s: {{topic: 'in/{{device}}'}}, timed: {{topic: 'in/{{device}}', time: ts}}}}\n"
        "pipelines: {{p: {{to: 'out/{{device}}', {}}}}}",
        fmt::format(fmt::runtime(pipeline), when)));
  };
  for (const char* pipeline :
       {"from: s, steps: [alert: {{when: {}, clear: t < 3, for: 3s}}]",
        "from: timed, steps: [alert: {{when: {}, missing: 40s}}]",
        "from: timed, delay: 2s, steps: [alert: {{when: {}}}]",
        "from: s, steps: [alert: [{{name: a, missing: 30s}}, {{name: b, when: {}}}]]",
        ("from: timed, steps: [aggregate: {{window: 5s, lateness: 2m, fields: {{t: avg(t), u: "
         "count()}}}}, alert: {{when: {}, for: 5s}}]")}) {
    CAPTURE(pipeline);
    Recorder sink;
    UnpackedOracle oracle;
    engine::Engine packed(configuration(pipeline, "t > 5"), sink);
    engine::Engine full(configuration(pipeline, "t > 5"), oracle);
    Stamp now{0, kStart};
    packed.start(now);
    full.start(now);
    std::mt19937 random(1);
    for (std::uint32_t input = 1; input <= 300; ++input) {
      const Duration pause = static_cast<Duration>(random() % 4) * kSecond;
      now = {now.steady + pause, now.wall + pause + (input % 70 == 0 ? -kMinute : 0)};
      const std::string topic = fmt::format("in/{}", (input / 30) + (random() % 4));
      const std::string payload = random_reading(random, now.wall);
      for (engine::Engine* engine : {&packed, &full}) {
        engine->take(now, engine::Message{std::nullopt, topic, payload});
        if (input % 80 == 0) {
          engine->reload(now, configuration(pipeline, input == 80 ? "t > 6" : "u > 3"));
        }
      }
      CAPTURE(input);
      REQUIRE(insides_of(packed) == insides_of(full));
    }
    CHECK_FALSE(sink.published.empty());
    CHECK(sink.published == oracle.seen.published);
  }
}

}  // namespace
}  // namespace weir::test
