// The first steps of a simulation. Each is a message or a moment of the clock, with all that it
// brought about.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "console/capture.h"
#include "explain/narrator.h"

namespace weir::console {

class Stepper final : public engine::Sink {
 public:
  explicit Stepper(const plan::Plan& plan);
  Stepper(const Stepper&) = delete;
  Stepper& operator=(const Stepper&) = delete;
  ~Stepper() override = default;

  // Before the engine gets it.
  void received(const Arrived& message);
  // Once the run is over: writes `steps`, `more_steps` and `notes` into an object that is open.
  void write(JsonWriter& json);

 private:
  struct Step {
    Time at = 0;
    std::optional<Arrived> message;
    std::vector<explain::Entry> entries;
    std::vector<std::pair<std::string, std::string>> outputs;  // Topics and payloads.
  };

  class Teller final : public explain::Narrator {
   public:
    Teller(const explain::Focus& focus, Stepper& stepper);
    bool follows(const engine::Spot& spot) override;

   private:
    Stepper& stepper_;
  };

  void publish(const engine::Publication& whole) override;
  void warn(std::string_view /*message*/) override {}
  engine::Tracer* tracer() override { return &teller_; }

  void add(explain::Entry entry);
  Step& step_at(Time at);
  // Says whether there is room for something of that size.
  bool spend(std::size_t bytes);

  explain::Focus focus_;
  Teller teller_;
  std::vector<Step> steps_;
  std::size_t bytes_ = 0;
  bool full_ = false;
};

}  // namespace weir::console
