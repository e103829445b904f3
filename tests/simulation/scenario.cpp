#include "simulation/scenario.h"

#include <fmt/core.h>

#include <functional>
#include <utility>

#include "base/time_text.h"
#include "simulation/promise.h"

namespace weir::test {
namespace {

using Kind = Reading::Kind;
using Spell = DiskFaults::Spell;

Settings draw_with_plugin(Dice& dice) {
  Settings settings = Settings::draw(dice);
  settings.short_of_memory = dice.one_in(5);
  settings.has_plugin = true;
  return settings;
}

}  // namespace

Scenario::Scenario(std::uint64_t seed, std::string unsynced)
    : dice_(seed),
      settings_(draw_with_plugin(dice_)),
      troubles_{.crashes = !dice_.one_in(5),
                .power_cuts = dice_.one_in(2),
                .disk_faults = dice_.one_in(2),
                .floods = dice_.one_in(2),
                .vast_flood = dice_.one_in(40),
                .moods = dice_.one_in(2),
                .barred_outputs = dice_.one_in(5),
                .lost_retained = dice_.one_in(3),
                .new_packet_ids = dice_.one_in(5)},
      world_(seed),
      disk_(world_.disk(), dice_, std::move(unsynced)),
      destinations_(world_, dice_),
      allowance_(settings_) {
  world_.broker().on_taken = [this](const std::string& payload) {
    if (payload.starts_with('{')) {  // Else it is a notice that the daemon reads back.
      allowance_.taken(Reading::number_in(payload), world_.uptime());
    }
  };
  destinations_.on_met = std::bind_front(&Scenario::note_output, this);
}

void Scenario::witness(std::size_t number, std::uint64_t sum) {
  if (tells_all_) {
    tell("reading", fmt::format("{} on {}", number, sent_.at(number).topic()));
  }
  if (!histories_.note(number, sum)) {
    broken_ = fmt::format("reading {} was applied to a state that no history gives", number);
  }
  if (sent_.at(number).kind == Kind::kBulk) {
    busy_ += step_takes_;
    world_.keep_engine_busy(step_takes_);
  }
}

void Scenario::note_output(const Broker::Publication& publication, Mood mood) {
  const std::string& payload = publication.payload;
  if (tells_all_) {
    tell("output", fmt::format("{} `{}` {}: it {}", publication.topic, payload, publication.id,
                               name_of(mood)));
  }
  if (mood != Mood::kWilling) {
    return;
  }
  if (publication.topic.find("hot/") != std::string::npos && !payload.empty()) {
    allowance_.announced(std::stoul(payload.substr(payload.find(' '))));
  } else if (payload == "raised" && publication.topic == "beat/0" && beating_) {
    broken_ = "a sensor that never stopped went missing";
    tell(broken_);
  } else if (payload == "raised" && publication.topic == "loner/0" &&
             world_.uptime() + busy_ < kLonerMissingAfter) {
    broken_ = "a sensor went missing before the daemon had listened for long enough";
  }
}

void Scenario::play() {
  hooks_.emplace(std::bind_front(&Scenario::witness, this),
                 std::bind_front(&Destinations::page, &destinations_));
  if (troubles_.new_packet_ids) {
    tell("a broker that renumbers packets");
    world_.broker().renumber_packets();
  }
  come_back();
  world_.settle();
  send({.kind = Kind::kLoner});
  world_.every(kBeatEvery, [this] { send({.kind = Kind::kBeat}); });
  send({.kind = Kind::kBeat});

  const std::vector<Reading> readings = draw_readings(dice_);
  for (const Reading& reading : readings) {
    if (reading.number == kOpeningReadings) {
      world_.settle();
      restart_cleanly();
    } else if (reading.number + kClosingReadings == readings.size()) {
      calm_down();
    } else if (reading.number > kOpeningReadings &&
               reading.number + kClosingReadings < readings.size()) {
      disturbed_ = true;
      disturb_input();
      disturb_disk();
      disturb_destinations();
      disturb_process();
    }
    send(reading);
    go_on();
    revive();
  }
  // No later notice can hide this one.
  if (troubles_.lost_retained && dice_.one_in(2)) {
    live(dice_.up_to(3 * kSecond));
    lose_retained(dice_.below(Destinations::kBrokers));
  }
  wait_for_quiet();
  hooks_.reset();
}

void Scenario::fall_silent(Duration duration) {
  beating_ = false;
  world_.every(kNever, nullptr);
  world_.run_for(duration);
}

void Scenario::send(Reading reading) {
  reading.number = sent_.size();
  sent_.push_back(reading);
  world_.broker().publish(reading.topic(), reading.payload());
}

// Often it stops in the middle of things, where the next fault will find them.
void Scenario::go_on() {
  if (dice_.one_in(2)) {
    live(dice_.up_to(2 * kSecond));
    return;
  }
  for (std::size_t acts = dice_.below(20); acts > 0 && world_.act();) {
    --acts;
  }
}

void Scenario::live(Duration duration) {
  if (world_.running()) {
    world_.run_for(duration);
    allowance_.lived(world_.uptime());
  }
}

void Scenario::revive() {
  while (!world_.running()) {
    bury();
    come_back();
  }
}

void Scenario::restart_cleanly() {
  tell("stop");
  const std::size_t deaths = disk_.deaths();
  if (const Status stopped = world_.stop(); stopped) {
    allowance_.stopped_cleanly();
    come_back();
  } else {
    require(allowance_.disk_is_suspect() || disk_.deaths() > deaths,
            "a clean stop failed: " + stopped.error().message);
  }
}

void Scenario::bury() {
  const bool power_cut = troubles_.power_cuts && dice_.one_in(2);
  tell(power_cut ? "power cut" : "crash");
  crashed_ = true;
  allowance_.crashed(world_.uptime(), power_cut);
  destinations_.on_crash();
  // The last beats may be lost, and that silence would be real to the daemon.
  send({.kind = Kind::kBeat});
  if (power_cut) {
    world_.cut_power();
    if (dice_.one_in(3)) {
      world_.step_wall(-world_.wall());  // It boots in 1970.
    }
  }
}

void Scenario::come_back() {
  world_.run_for(dice_.up_to(dice_.one_in(5) ? 5 * kHour : kSecond));
  extended_ = dice_.one_in(12) ? !extended_ : extended_;
  if (disturbed_ && troubles_.crashes && dice_.one_in(6)) {
    disk_.die_after(dice_.below(100));
  }
  const std::size_t mishaps = disk_.errors() + disk_.deaths();
  const Status started = world_.start(settings_.yaml(extended_));
  allowance_.started(world_.uptime());
  if (started) {
    crashed_ = false;
    return;
  }
  // A commit that a crash cut short cannot be rolled back on a disk that takes no writes.
  require(
      disk_.errors() + disk_.deaths() > mishaps || (disk_.spell() == Spell::kReadOnly && crashed_),
      "it did not start: " + started.error().message);
  tell("failed start", started.error().message);
  if (dice_.one_in(2)) {
    set_spell(Spell::kNone);
  }
}

void Scenario::calm_down() {
  tell("calm");
  disk_.die_after(std::nullopt);
  set_spell(Spell::kNone);
  for (std::size_t index = 0; index < Destinations::kNames.size(); ++index) {
    destinations_.set_mood(index, Mood::kWilling);
  }
}

// Quiet is judged from outside. While the daemon holds outputs, it gets the time for any back-off.
void Scenario::wait_for_quiet() {
  constexpr Duration kRound = 5 * kSecond;
  constexpr Duration kLongestBackOff = 70 * kSecond;
  const Duration deadline = world_.elapsed() + (30 * kMinute);
  for (Duration quiet_since = world_.uptime();;) {
    const std::size_t outputs = destinations_.taken().size();
    live(kRound);
    require(world_.running(), "the daemon ended for no reason");
    require(world_.elapsed() < deadline, "the daemon never came to rest");
    quiet_since = destinations_.taken().size() == outputs ? quiet_since : world_.uptime();
    const bool holds_outputs = world_.core().machine().outbox().total().queued > 0;
    if (!allowance_.disk_is_suspect() &&
        world_.uptime() >= quiet_since + (holds_outputs ? kLongestBackOff : 2 * kRound)) {
      world_.settle();
      return;
    }
  }
}

void Scenario::tell(std::string_view event, const std::string& detail) {
  ++tally_[std::string(event)];
  world_.log(host::Severity::kInfo,
             fmt::format("-- at {:.3f} ({:.3f} up, {} sent): {} {}", to_seconds(world_.elapsed()),
                         to_seconds(world_.uptime()), sent_.size(), event, detail));
}

std::string Scenario::story() const {
  std::string story = settings_.summary() + "\n";
  for (const std::string& line : world_.log_lines()) {
    story += line + "\n";
  }
  return story;
}

}  // namespace weir::test
