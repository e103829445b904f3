#include "notify/duty.h"

#include <algorithm>

namespace weir::notify {

Duty duty_at(const plan::Policy& policy, const Surroundings& around, Time wall) {
  Duty duty{.on_duty = std::vector<bool>(policy.contacts.size())};
  for (const plan::Route& route : policy.routes) {
    duty.routes.push_back(route.is_on_duty(
        [&](std::size_t schedule) { return around.timetable(schedule).contains(wall); }));
    if (duty.routes.back()) {
      duty.on_duty[route.addressee] = true;
    }
  }
  for (std::size_t i = 0; i < policy.contacts.size(); ++i) {
    duty.available.push_back(duty.on_duty[i] && !around.is_failing(policy.contacts[i]));
  }
  return duty;
}

Time next_duty_edge(const plan::Policy& policy, const Surroundings& around, Time wall) {
  Time edge = kNever;
  for (const plan::Route& route : policy.routes) {
    for (const std::vector<std::size_t>* schedules : {&route.during, &route.except}) {
      for (const std::size_t schedule : *schedules) {
        edge = std::min(edge, around.timetable(schedule).next_edge(wall));
      }
    }
  }
  return edge;
}

Time next_shift(const plan::Policy& policy, const Surroundings& around, std::size_t addressee,
                Time wall) {
  constexpr int kMostEdges = 200;
  const bool present = duty_at(policy, around, wall).on_duty[addressee];
  for (int edges = 0; edges < kMostEdges; ++edges) {
    wall = next_duty_edge(policy, around, wall);
    if (wall == kNever || duty_at(policy, around, wall).on_duty[addressee] != present) {
      return wall;
    }
  }
  return kNever;
}

}  // namespace weir::notify
