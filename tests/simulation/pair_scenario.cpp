#include "simulation/pair_scenario.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>
#include <span>

#include "simulation/comparison.h"
#include "simulation/promise.h"

namespace weir::test {
namespace {

using failover::Role;

constexpr auto kFaultNames =
    std::to_array<std::string_view>({"kill", "power cut", "freeze", "cut off", "stop", "handover",
                                     "broken connections", "broker restart", "reload"});

// Pulses are all alike, so only their number tells whether one was lost or counted twice.
std::string pair_yaml(const Settings& settings) {
  return settings.yaml(true) +
         "  pulses: {from: other, by: [], steps: [set: {n: total(1)}], to: {topic: pulses, "
         "payload: "
         "'{n}'}}\n"
         "  silent: {from: sensors, steps: [alert: {missing: 30m}], to: 'silent/{device}'}\n"
         "failover: {topic: pair}\n";
}

std::array<Settings, Site::kNodes> draw_both(Dice& dice) {
  return {Settings::draw(dice), Settings::draw(dice)};
}

}  // namespace

PairScenario::PairScenario(std::uint64_t seed, bool rough)
    : dice_(seed),
      rough_(rough),
      settings_(draw_both(dice_)),
      readings_(draw_readings(dice_)),
      site_(seed) {
  site_.hub().longest_delay = 1 + dice_.up_to(60 * kMillisecond);
  for (std::size_t node = 0; node < Site::kNodes; ++node) {
    site_.uplink(node).on_output = [this, node] { note_output(node); };
  }
}

void PairScenario::note_output(std::size_t node) {
  const auto is_takeover = [](const std::string& line) {
    return line.find("this node is now active") != std::string::npos;
  };
  const auto latest = std::find_if(site_.story().rbegin(), site_.story().rend(), is_takeover);
  if (latest == site_.story().rend() ||
      latest->find(fmt::format("node {}:", node)) == std::string::npos) {
    broken_ = fmt::format("node {} published though it was not the last to take over", node);
    site_.tell(broken_);
  }
}

void PairScenario::play() {
  // A node that first boots with a wrong clock has a steady time all of its own.
  for (std::size_t node = 0; node < Site::kNodes; ++node) {
    const Duration error = dice_.one_in(2) ? 0 : dice_.up_to(200 * kDay) - (100 * kDay);
    site_.node(node).step_wall(error);
    start(node);
    site_.node(node).step_wall(-error);
  }
  await_pair();
  while (readings_sent_ + kClosingReadings < readings_.size()) {
    rough_ ? rough_round() : fair_round();
  }
  mend(0);
  mend(1);
  await_pair();
  for (; readings_sent_ < readings_.size(); ++readings_sent_) {
    site_.hub().publish(readings_[readings_sent_].topic(), readings_[readings_sent_].payload());
  }
  require(site_.run_until([&] { return site_.node(active()).core().status().outputs.queued == 0; },
                          10 * kMinute),
          "outputs are stuck in the queue");
  site_.run_for(30 * kSecond);
  require(broken_.empty(), broken_);
  judge_notices();
  if (!rough_) {
    judge_exactness();
  }
}

void PairScenario::start(std::size_t node) {
  const Status started = site_.node(node).start(pair_yaml(settings_.at(node)));
  require(static_cast<bool>(started), "a node did not start");
}

void PairScenario::live(Duration duration) {
  for (const Duration end = site_.elapsed() + duration; site_.elapsed() < end;) {
    site_.run_for(dice_.one_in(2) ? dice_.up_to(10 * kMillisecond) : dice_.up_to(kSecond));
    if (dice_.one_in(2) && readings_sent_ + kClosingReadings < readings_.size()) {
      const Reading& reading = readings_[readings_sent_++];
      site_.hub().publish(reading.topic(), reading.payload());
    }
    for (; dice_.one_in(2); ++pulses_sent_) {
      site_.hub().publish("other/meter", "1");
    }
  }
  for (std::size_t acts = dice_.below(60); acts > 0 && site_.act();) {
    --acts;
  }
}

void PairScenario::strike(Fault fault, std::size_t node) {
  World& world = site_.node(node);
  if (!world.running() || site_.uplink(node).frozen) {
    return;
  }
  site_.tell(fmt::format("-- {}: node {}", kFaultNames.at(static_cast<std::size_t>(fault)), node));
  switch (fault) {
    case Fault::kKill:
      world.kill();
      break;
    case Fault::kPowerCut:
      world.cut_power();
      break;
    case Fault::kFreeze:
      site_.uplink(node).frozen = true;
      break;
    case Fault::kCutOff:
      site_.uplink(node).cut = true;
      break;
    case Fault::kStop:
      require(static_cast<bool>(world.stop()), "a clean stop failed");
      break;
    case Fault::kHandover:
      world.core().hand_over([this](const Result<std::string>& active) {
        broken_ = active || rough_ ? broken_ : "a handover failed: " + active.error().message;
      });
      break;
    case Fault::kBreak:
      site_.hub().break_connections(site_.uplink(node), 2);
      break;
    case Fault::kBrokerRestart:
      site_.hub().set_running(false);
      break;
    case Fault::kReload:
      world.reload(pair_yaml(settings_.at(node)));
      break;
  }
}

void PairScenario::mend(std::size_t node) {
  site_.tell(fmt::format("-- mended: node {}", node));
  Uplink& uplink = site_.uplink(node);
  if (uplink.cut && dice_.one_in(2)) {
    site_.hub().break_connections(uplink);
  }
  uplink.cut = uplink.frozen = false;
  site_.hub().set_running(true);
  if (!site_.node(node).running()) {
    start(node);
  }
}

void PairScenario::fair_round() {
  // Then the journal brings messages that the standby hears only after it has taken over.
  Uplink& standby = site_.uplink(1 - active());
  standby.input_delay = dice_.one_in(3) ? dice_.up_to(8 * kSecond) : 0;
  live(dice_.up_to(2 * kSecond));
  const auto fault = static_cast<Fault>(dice_.below(kFaultNames.size()));
  const std::size_t node = dice_.one_in(4) ? 1 - active() : active();
  const bool must_take_over = node == active() && fault <= Fault::kHandover && !dice_.one_in(3);
  const std::size_t reannounced = reannouncements();
  strike(fault, node);
  if (must_take_over) {
    live(kTakeoverWithin - kSecond);
    require(site_.is(1 - node, Role::kActive), "the standby did not take over in time");
    require(reannouncements() == reannounced, "a standby in step announced its alerts again");
    ++takeovers_;
  }
  live(dice_.up_to(4 * kSecond));
  mend(node);
  standby.input_delay = 0;
  live(dice_.up_to(kSecond));
  // A fault that has not been noticed yet is still one.
  site_.run_for(fault == Fault::kHandover ? 2 * kSecond : 500 * kMillisecond);
  await_pair();
}

void PairScenario::rough_round() {
  const std::size_t node = dice_.below(Site::kNodes);
  if (dice_.one_in(3)) {
    strike(static_cast<Fault>(dice_.below(kFaultNames.size())), node);
  } else {
    mend(node);
  }
  live(dice_.one_in(3) ? 0 : dice_.up_to(4 * kSecond));
}

void PairScenario::await_pair() {
  require(site_.run_until([&] { return site_.is_paired(); }), "the pair did not form");
}

void PairScenario::judge_exactness() {
  std::vector<Broker::Publication> all = site_.hub().outputs();
  std::ranges::copy(site_.hub("cloud").outputs(), std::back_inserter(all));
  Outputs outputs = distinct_outputs(all);
  History history(readings_.size());
  std::iota(history.begin(), history.end(), 0);
  // A node that takes over or reconnects may put the retained notices right.
  compare_with_undisturbed(Settings(), readings_, history, outputs, {.notices_repeat = true});
  const std::vector<std::string>& pulses = outputs["pulses"];
  require(pulses.size() == pulses_sent_ && std::stoul(pulses.back()) == pulses_sent_,
          fmt::format("{} pulses were counted as {}", pulses_sent_, pulses.size()));
  require(!outputs.contains("silent/0"), "a device went missing");
}

void PairScenario::judge_notices() {
  std::map<std::string, bool> raised;
  for (const Broker::Publication& each : site_.hub().outputs()) {
    if (each.topic.starts_with("hot/")) {
      raised[each.topic] = each.payload.starts_with("raised");
    }
  }
  for (const Reading& last : std::span(readings_).last(kClosingReadings)) {
    require(raised[fmt::format("hot/{}", last.device)] == last.hot, "an alert is stuck");
  }
}

std::size_t PairScenario::active() { return site_.is(0, Role::kActive) ? 0 : 1; }

std::size_t PairScenario::reannouncements() {
  constexpr std::string_view kLine = "meanwhile; the retained notices are checked";
  return site_.node(0).logged(kLine) + site_.node(1).logged(kLine);
}

std::string PairScenario::story() const {
  std::string story;
  for (const std::string& line : site_.story()) {
    story += line + "\n";
  }
  return story;
}

}  // namespace weir::test
