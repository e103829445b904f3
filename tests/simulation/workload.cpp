#include "simulation/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/hash.h"
#include "base/time_text.h"
#include "world/world.h"

namespace weir::test {
namespace {

constexpr std::size_t kReadingsEach = 40;
constexpr std::size_t kSensorPadding = 400;

constexpr auto kKindNames =
    std::to_array<std::string_view>({"sensor", "bulk", "crowd", "beat", "loner", "barred"});

constexpr std::string_view kSources = R"(
sources:
  all: {topic: "in/{kind}/{device}"}
  sensors: {topic: "in/sensor/{device}"}
  timed: {topic: "in/sensor/{device}", time: t, max_ahead: 36000d, max_behind: 36000d}
  crowds: {topic: "in/crowd/{device}"}
  beats: {topic: "in/beat/{device}"}
  loners: {topic: "in/loner/{device}"}
  outcasts: {topic: "in/barred/{device}"}
)";

// No payload comes twice on a topic that follows from the order. An alert publishes on
// PIPELINE/DEVICE, with its state first.
constexpr std::string_view kPipelines = R"(
pipelines:
  ledger:
    from: sensors
    steps: [set: {sum: total(token)}]
    to: {topic: "ledger/{device}", payload: "{n} {sum}"}
  hot:
    from: sensors
    steps: [alert: {when: temp > 5}]
    to:
      - {topic: "hot/{device}", payload: "{state} {data.n}"}
      - {topic: "cloud/hot/{device}", broker: cloud, payload: "{state} {data.n}"}
  windows:
    from: timed
    idle: 300d
    ttl: 300d
    steps: [aggregate: {window: {size: 20s, every: 10s}, fields: {sum: sum(n), top: max(temp)}}]
    to: {topic: "windows/{device}", broker: cloud}
  peaks: {from: timed, idle: 300d, ttl: 300d, steps: [where: temp > 5, select: [n]]}
  pairs:
    from: timed
    idle: 300d
    ttl: 300d
    steps: [where: temp < 5, select: [n], join: {with: peaks, within: 4s}]
    to: {topic: "pairs/{device}", payload: "{n} {peaks.n}"}
  bursts:
    from: timed
    idle: 300d
    ttl: 300d
    steps:
      - pattern:
          match: cool warm{2}
          define: {cool: temp < 5, warm: temp > 5}
          within: 15s
          fields: {began: cool.n, ended: warm.n}
    to: {topic: "bursts/{device}", payload: "{began} {ended}"}
  arrivals:
    from: sensors
    steps: [aggregate: {window: 8s, fields: {count: count()}}, set: {so_far: total(count)}]
    to: {topic: "arrivals/{device}", broker: cloud, payload: "{so_far}"}
  crowd:
    from: crowds
    steps: [set: {before: prev(pad)}, alert: {when: temp > 5}]
    to: {topic: "crowd/{device}", payload: "{state}"}
  barred:
    from: outcasts
    to: [{topic: barred/near, payload: "{n}"}, {topic: barred/far, broker: cloud, payload: "{n}"}]
)";

constexpr std::string_view kSilencePipeline = R"(  {0}:
    from: {0}s
    steps: [alert: {{missing: {1}}}]
    to: {{topic: "{0}/{{device}}", payload: "{{state}}"}}
)";

constexpr std::string_view kPluginPipelines = R"(  witnessed:
    from: all
    by: []
    steps: [set: {sum: total(token)}, where: "witness(n, sum) > 0"]
    to: nowhere
  paged:
    from: sensors
    steps: [alert: {when: temp > 5}]
    to: {pager: duty, topic: "hot/{device}", payload: "{state} {data.n}"}
  spreads:
    from: timed
    idle: 300d
    ttl: 300d
    steps: [aggregate: {window: 15s, fields: {spread: spread(n)}}]
    to: {pager: charts, topic: "spreads/{device}"}
  unwanted: {from: outcasts, to: {pager: bin, topic: barred/paged, payload: "{n}"}}
plugins: ")" WEIR_SIMULATED_PLUGIN R"("
)";

}  // namespace

Settings Settings::draw(Dice& dice) {
  return {.journal = dice.pick(std::array{"64MiB", "64MiB", "64KiB", "64KiB", "false"}),
          .sync = dice.pick(std::array{Duration{0}, kSecond, 5 * kSecond}),
          .snapshot_every = dice.pick(std::array{Duration{0}, 5 * kSecond, 20 * kSecond}),
          .rate_limited = dice.one_in(4)};
}

std::string Settings::summary() const {
  return fmt::format("state: {{journal: {}, sync: {}, snapshot_every: {}}}\nlimits: {{memory: {}}}",
                     journal, sync == 0 ? "always" : format_duration(sync),
                     snapshot_every == 0 ? "auto" : format_duration(snapshot_every),
                     short_of_memory ? "256KiB" : "256MiB");
}

std::string Settings::yaml(bool extended) const {
  std::string text = fmt::format(
      "brokers:\n  default: {{url: 'mqtt://near'}}\n  cloud: {{url: 'mqtt://far'{}}}\n{}",
      rate_limited ? ", rate: 2" : "", summary());
  text += kSources;
  text += extended ? "  other: {topic: 'other/#'}\n" : "";
  text += kPipelines;
  text += fmt::format(kSilencePipeline, "beat", format_duration(kBeatMissingAfter));
  text += fmt::format(kSilencePipeline, "loner", format_duration(kLonerMissingAfter));
  text += extended ? "  extra: {from: other, to: extra}\n" : "";
  text += has_plugin ? kPluginPipelines : "";
  return text;
}

std::uint64_t Reading::token_of(std::size_t number) {
  return Fingerprint().with(static_cast<std::int64_t>(number)).bits() >> 24;
}

std::string Reading::topic() const {
  return fmt::format("in/{}/{}", kKindNames.at(static_cast<std::size_t>(kind)), device);
}

std::string Reading::payload() const {
  const Time time = (World::kDawn / kSecond) + static_cast<Time>(second);
  std::string text = fmt::format(R"({{"n":{},"token":{},"temp":{},"t":{},"pad":")", number,
                                 token_of(number), hot ? 9 : 1, time);
  text.append(padding, '.').append("\"}");
  return text;
}

std::size_t Reading::number_in(const std::string& payload) {
  return std::stoul(payload.substr(payload.find(':') + 1, 10));
}

std::vector<Reading> draw_readings(Dice& dice) {
  std::vector<Reading> readings;
  readings.reserve(kDevices * kReadingsEach);
  for (std::size_t number = 0; number < kDevices * kReadingsEach; ++number) {
    readings.push_back({.number = number,
                        .device = number % kDevices,
                        .hot = number < kOpeningReadings ? number < kDevices : dice.one_in(3),
                        .second = number,
                        .padding = kSensorPadding});
  }
  return readings;
}

bool follows_from_order(std::string_view topic) {
  constexpr auto kPrefixes =
      std::to_array<std::string_view>({"ledger/", "hot/", "cloud/hot/", "windows/", "pairs/",
                                       "bursts/", "$pager/hot/", "$pager/spreads/"});
  return std::ranges::any_of(kPrefixes,
                             [&](std::string_view prefix) { return topic.starts_with(prefix); });
}

}  // namespace weir::test
