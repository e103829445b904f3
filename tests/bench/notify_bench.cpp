// Many alarms in one group, through the whole engine: raised, told, cleared and told again.
#include <fmt/core.h>

#include <string>
#include <vector>

#include "bench/report.h"
#include "config/load.h"
#include "engine/engine.h"

namespace weir::bench {
namespace {

constexpr Time kEpoch = 1'767'225'600 * kSecond;

constexpr std::string_view kAlert = R"(
sources: {cases: {topic: "case/{device}"}}
pipelines: {warm: {from: cases, steps: [alert: {when: value > 8}]}}
)";
constexpr std::string_view kPolicy = R"(
contacts: {store: phone/store, manager: phone/manager}
notify: {cold: {to: [store, {contact: manager, after: 20m}]}}
)";

struct Counter final : engine::Sink {
  void publish(const engine::Publication& /*publication*/) override { ++messages; }
  void warn(std::string_view /*message*/) override {}

  int messages = 0;
};

// The nanoseconds an alarm. `messages` gets the number that the raises caused.
double cost(const std::string& yaml, int alarms, int& messages) {
  const config::Loaded loaded = config::load_text(yaml);
  check(loaded.plan != nullptr, "the benchmark's configuration is wrong");
  std::vector<std::string> topics;
  topics.reserve(static_cast<std::size_t>(alarms));
  for (int device = 0; device < alarms; ++device) {
    topics.push_back(fmt::format("case/d{}", device));
  }
  return best_ns(alarms, [&] {
    Counter sink;
    engine::Engine engine(loaded.plan, sink);
    Time now = 0;
    const auto report = [&](std::string_view reading) {
      for (const std::string& topic : topics) {
        now += 100;
        engine.take({now, kEpoch + now}, engine::Message{0, topic, reading});
      }
      now += 10 * kMinute;
      engine.tick({now, kEpoch + now});
    };
    engine.start({now, kEpoch});
    report("9");
    messages = sink.messages;
    report("1");
  });
}

void one_group() {
  const std::string with_policy = std::string(kAlert).append(kPolicy);
  int messages = 0;
  const double bare = cost(std::string(kAlert), 10'000, messages);
  const double few = cost(with_policy, 1'000, messages);
  const double many = cost(with_policy, 10'000, messages);
  heading("10,000 alarms in one group");
  figure("messages for their raises", messages, "messages", at_most(1));
  ratio("an alarm, against one of 1,000", many, few, "ns", at_most(2));
  ratio("an alarm, against one with no policy", many, bare, "ns");
}

}  // namespace
}  // namespace weir::bench

int main() { weir::bench::one_group(); }
