#include "simulation/destinations.h"

#include <weir/plugin.h>

namespace weir::test {

Destinations::Destinations(World& world, Dice& dice) : world_(world) {
  for (std::size_t index = 0; index < kBrokers; ++index) {
    sides_.at(index).bar = dice.one_in(2) ? Mood::kDeclining : Mood::kHangingUp;
    play_broker(index);
  }
}

void Destinations::play_broker(std::size_t index) {
  FarSide& side = sides_.at(index);
  Broker& played = broker(index);
  played.on_sent = std::bind_front(&FarSide::on_sent, &side);
  played.on_confirmed = std::bind_front(&FarSide::on_confirmed, &side);
  played.judge = [this, &side](const Broker::Publication& publication) {
    switch (meet(side, publication)) {
      case Mood::kWilling:
        return mqtt::Delivery::kConfirmed;
      case Mood::kDeclining:
        return mqtt::Delivery::kDeclined;
      case Mood::kHangingUp:
        return mqtt::Delivery::kHungUp;
      default:
        return mqtt::Delivery::kBusy;
    }
  };
}

void Destinations::set_mood(std::size_t index, Mood mood) {
  sides_.at(index).mood = mood;
  if (index < kBrokers) {
    broker(index).set_reachable(mood != Mood::kUnreachable);
    broker(index).set_stalled(mood == Mood::kStalled);
  } else {
    world_.senders().set_stalled(mood == Mood::kStalled);
  }
}

void Destinations::restart(std::size_t index, bool keeps_save) {
  broker(index).restart_with(keeps_save ? saved_.at(index) : Broker::Retained());
}

int Destinations::page(const Broker::Publication& publication) {
  FarSide& side = sides_.back();
  side.on_sent(publication);
  switch (meet(side, publication)) {
    case Mood::kWilling:
      side.on_confirmed(publication);
      return WEIR_OK;
    case Mood::kBusy:
      return WEIR_LATER;
    case Mood::kDeclining:
      return WEIR_DECLINED;
    default:
      return WEIR_FAILED;
  }
}

Mood Destinations::meet(FarSide& side, const Broker::Publication& publication) {
  const Mood mood = side.meet(publication);
  if (mood == Mood::kWilling) {
    taken_.push_back(publication);
  }
  on_met(publication, mood);
  return mood;
}

void Destinations::on_crash() {
  for (FarSide& side : sides_) {
    side.on_crash();
  }
}

}  // namespace weir::test
