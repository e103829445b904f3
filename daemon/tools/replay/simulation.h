// The engine on a simulated clock, which only arrivals move. Steady time is wall time.
//
// Messages are sorted as the daemon sorts them: one on a broker's `command_topic` is a command, and
// one on `$health` is a record of that source.
#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <variant>

#include "base/time.h"
#include "engine/engine.h"

namespace weir::replay {

struct Arrival {
  Time time = 0;
  std::variant<engine::Message, engine::Row> content;
};

class Simulation {
 public:
  Simulation(std::shared_ptr<const plan::Plan> plan, engine::Sink& sink, std::optional<Time> until)
      : sink_(sink), engine_(std::move(plan), sink), until_(until) {}

  void obey_only_set(bool only) { obeys_only_set_ = only; }
  // Otherwise the clock starts at the first arrival.
  void start(Time time);
  // Arrivals may not go back. False, and not taken, if it comes after `until`.
  bool take(const Arrival& arrival);
  // Runs on to `until`; with none, has every step give up what it holds.
  void end();

  engine::Engine& engine() { return engine_; }
  std::optional<Time> started() const { return started_; }

 private:
  void deliver(Stamp now, const engine::Row& row) { engine_.take(now, row); }
  void deliver(Stamp now, const engine::Message& message);
  void obey(Stamp now, const plan::Broker& broker, const engine::Message& message);

  engine::Sink& sink_;
  engine::Engine engine_;
  std::optional<Time> until_;
  std::optional<Time> started_;
  bool obeys_only_set_ = false;
};

}  // namespace weir::replay
