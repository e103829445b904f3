// What may befall a scenario between two readings of its sensors.
#include <array>
#include <utility>

#include "base/time_text.h"
#include "simulation/scenario.h"

namespace weir::test {

void Scenario::disturb_process() {
  const std::size_t choice = dice_.below(100);
  // The daemon may have met its crash while it noted a broken connection.
  world_.bury_if_dead();
  if (!world_.running()) {
    return;
  }
  if (choice < 2 && troubles_.crashes) {
    world_.kill();
  } else if (choice < 5 && troubles_.crashes) {
    disk_.die_after(dice_.below(40));
  } else if (choice == 5) {
    restart_cleanly();
  } else if (choice == 6) {
    tell("reload");
    extended_ = !extended_;
    world_.reload(settings_.yaml(extended_));
  } else if (choice == 7 || choice == 8) {
    const Duration step =
        dice_.one_in(4) ? World::kDawn - world_.wall() : dice_.up_to(2 * kHour) - kHour;
    tell("clock step", std::to_string(step));
    world_.step_wall(step);
  } else if (choice == 9 || choice == 10) {
    const Duration duration = dice_.up_to(dice_.one_in(4) ? kHour : 3 * kBeatMissingAfter);
    tell("stall", format_duration(duration));
    world_.stall(duration);
  }
}

void Scenario::disturb_disk() {
  using enum DiskFaults::Spell;
  const bool works = disk_.spell() == kNone;
  if (troubles_.disk_faults && dice_.one_in(works ? 40 : 6)) {
    set_spell(works ? dice_.pick(std::array{kFull, kReadOnly, kManyErrors, kFewErrors}) : kNone);
  }
}

void Scenario::set_spell(DiskFaults::Spell spell) {
  tell(DiskFaults::name_of(spell));
  disk_.begin(spell);
  if (spell == DiskFaults::Spell::kNone) {
    allowance_.disk_works(world_.uptime());
  } else {
    allowance_.disk_fails(world_.uptime());
  }
}

void Scenario::disturb_input() {
  constexpr std::size_t kCrowdAtOnce = 12;
  constexpr std::size_t kCrowdPadding = 8 * plan::kKiB;
  if ((troubles_.floods || troubles_.vast_flood) && dice_.one_in(60)) {
    flood();
  }
  if (settings_.short_of_memory && dice_.one_in(25)) {
    tell("crowd");
    for (std::size_t count = 0; count < kCrowdAtOnce; ++count) {
      send({.kind = Reading::Kind::kCrowd,
            .device = crowd_++,
            .hot = dice_.one_in(3),
            .padding = kCrowdPadding});
    }
  }
  if (troubles_.barred_outputs && dice_.one_in(50)) {
    tell("barred output");
    send({.kind = Reading::Kind::kBarred});
  }
}

// An ordinary flood is more than a journal of 64 KiB lets wait, and a vast one more than any does.
void Scenario::flood() {
  const bool is_vast = std::exchange(troubles_.vast_flood, false);
  const std::size_t count = (is_vast ? 36 : 20) + dice_.below(is_vast ? 4 : 30);
  const std::size_t padding = (is_vast ? 1000 : 2) * plan::kKiB;
  step_takes_ = dice_.up_to(600 * kMillisecond);
  tell(is_vast ? "vast flood" : "flood", format_duration(step_takes_) + " a reading");
  for (std::size_t sent = 0; sent < count; ++sent) {
    send({.kind = Reading::Kind::kBulk, .padding = padding});
  }
}

void Scenario::disturb_destinations() {
  if (dice_.one_in(5)) {
    const std::size_t index = dice_.below(Destinations::kNames.size());
    const Mood trouble =
        troubles_.moods ? static_cast<Mood>(1 + dice_.below(kMoods - 1)) : Mood::kUnreachable;
    const Mood mood = dice_.one_in(3) ? trouble : Mood::kWilling;
    if (mood != destinations_.sides().at(index).mood) {
      tell("a destination " + std::string(name_of(mood)),
           std::string(Destinations::kNames.at(index)));
      destinations_.set_mood(index, mood);
    }
  }
  if (troubles_.lost_retained && dice_.one_in(15)) {
    const std::size_t index = dice_.below(Destinations::kBrokers);
    if (dice_.one_in(2)) {
      destinations_.save_retained(index);
    } else {
      lose_retained(index);
    }
  }
}

void Scenario::lose_retained(std::size_t broker) {
  const bool keeps_save = !dice_.one_in(3);
  tell(keeps_save ? "retained messages roll back" : "retained messages vanish",
       std::string(Destinations::kNames.at(broker)));
  destinations_.restart(broker, keeps_save);
  allowance_.retained_lost();
}

}  // namespace weir::test
