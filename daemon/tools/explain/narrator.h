// Puts what the engine does into words. It needs to know nothing of a step, and says more of the
// kinds that it does know.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "base/json_parser.h"
#include "base/kept.h"
#include "engine/tracer.h"
#include "explain/entry.h"
#include "explain/focus.h"
#include "explain/missing_fields.h"

namespace weir::explain {

// The layout of what a step emits.
const Layout& layout_after(const engine::Spot& spot);

// Which alert a condition belongs to, and as what.
struct Role {
  const plan::Alert* alert = nullptr;
  const plan::AlertLevel* level = nullptr;
  bool raises = false;

  static Role of(const engine::Spot& spot, const expr::Expression& condition);
};

class Narrator : public engine::Tracer {
 public:
  // `listener` gets each entry once it is complete. The focus must outlive the narrator.
  Narrator(const Focus& focus, std::function<void(Entry)> listener)
      : focus_(focus), listener_(std::move(listener)) {}

  // Completes the entry under way.
  void flush();
  const MissingFields& missing_fields() const { return missing_fields_; }

  bool follows(const engine::Spot& spot) override;
  void arrived(const engine::Spot& spot, const Record& record, const Layout& layout) override;
  void taking(const engine::Spot& spot, const Record& record) override;
  void refreshed(const engine::Spot& spot, std::string_view alert, std::string_view cause,
                 const Record& record) override;
  void tested(const engine::Spot& spot, const expr::Finding& finding) override;
  void emitted(const engine::Spot& spot, const Record& record) override;
  void rested(const engine::Spot& spot, steps::StepState& state, steps::Context& context) override;
  void dropped(std::string_view origin, Drop reason, std::string_view topic, std::string_view cause,
               Time now) override;
  void published(const engine::Publication& publication) override;

 private:
  // A record in a step's hands. A step is never entered twice, so it has at most one.
  struct InHand {
    std::uint64_t sequence = 0;
    Time time = 0;
    KeptValue fields;
    bool unanswered = false;
  };

  void say(const std::string& origin, const std::string& key, Time at, Line line);
  void say(const engine::Spot& spot, Line::Kind kind, std::string text, std::string alert = {});
  const std::string& step_label(const engine::Spot& spot);
  InHand& in_hand(const engine::Spot& spot) { return hands_[{spot.pipeline.name, spot.step}]; }
  // Notes `summary` as the latest for that part of the step, and says whether it was another.
  bool is_news(const engine::Spot& spot, std::size_t part, const std::string& summary);
  void tell_notice(const engine::Spot& spot, Value notice);
  void tell_alarms(const engine::Spot& spot, steps::StepState& state, steps::Context& context);
  void tell_command(const engine::Spot& spot, Value command);
  void tell_switch(const engine::Spot& spot, steps::StepState& state, steps::Context& context);
  // The state as `weir state` shows it, in the context's arena.
  Value described(const steps::StepState& state, steps::Context& context);
  void tell_state(const engine::Spot& spot, const steps::StepState& state, steps::Context& context);

  const Focus& focus_;
  std::function<void(Entry)> listener_;
  MissingFields missing_fields_;
  Entry entry_;
  std::uint64_t entries_ = 0;
  std::uint64_t last_told_ = 0;  // The sequence number of the record last spoken of.

  // Where the engine last was, if that is followed; else no pipeline.
  std::string pipeline_;
  std::string key_;
  std::size_t step_ = 0;

  std::map<std::pair<std::string, std::size_t>, InHand> hands_;
  std::map<std::pair<std::size_t, std::size_t>, std::string> labels_;  // By position and kind.
  std::map<std::tuple<std::string, std::string, std::size_t, std::size_t>, std::uint64_t> told_;
  Arena arena_;
  JsonParser parser_{1024};
};

}  // namespace weir::explain
