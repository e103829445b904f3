#include "steps/alert.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>

#include "steps/alarm.h"
#include "steps/make_step.h"

namespace weir::steps {
namespace {

class AlertsState final : public StepState {
 public:
  explicit AlertsState(std::span<const AlertRule> rules) {
    for (const AlertRule& rule : rules) {
      alarms_.push_back(std::make_unique<Alarm>(rule, last_notice_));
    }
  }

  void take(Record& record, Context& context) override {
    for (const auto& alarm : alarms_) {
      alarm->take(record, context);
    }
  }

  void foresee(const Record& record, Context& context) override {
    for (const auto& alarm : alarms_) {
      alarm->hear(record, context);
    }
  }

  Due due() const override {
    Due due;
    for (const auto& alarm : alarms_) {
      due.include(alarm->due());
    }
    return due;
  }

  void advance(Context& context) override {
    while (true) {
      Alarm* first = nullptr;
      for (const auto& alarm : alarms_) {
        if (context.reached(alarm->due()) &&
            (first == nullptr || alarm->due().clock < first->due().clock)) {
          first = alarm.get();
        }
      }
      if (first == nullptr) {
        return;
      }
      first->fire(context);
    }
  }

  bool refresh(const Cause& cause, Context& context) override {
    bool changed = false;
    for (const auto& alarm : alarms_) {
      changed = alarm->refresh(cause, context) || changed;
    }
    return changed;
  }

  void shift(Duration step, Context& /*context*/) override {
    last_notice_ = last_notice_.shifted(step);
    for (const auto& alarm : alarms_) {
      alarm->shift(step);
    }
  }

  Moment held_until() const override {
    Moment until = Moment::dawn();
    for (const auto& alarm : alarms_) {
      until = std::max(until, alarm->held_until());
    }
    return until;
  }

  void save(PieceWriter& pieces) const override {
    for (const auto& alarm : alarms_) {
      alarm->save(pieces);
    }
  }

  void restore(PieceReader& pieces, Context& context) override {
    for (const auto& alarm : alarms_) {
      alarm->restore(pieces, context.arena());
    }
  }

  std::size_t bytes() const override {
    std::size_t bytes = sizeof(*this);
    for (const auto& alarm : alarms_) {
      bytes += alarm->bytes();
    }
    return bytes;
  }

  void describe(JsonWriter& json, Context& context) const override {
    json.key("alerts").begin_list();
    for (const auto& alarm : alarms_) {
      json.begin_object();
      alarm->describe(json, context);
      json.end_object();
    }
    json.end_list();
  }

  Alarm* alarm(std::size_t index) override {
    const auto found =
        std::ranges::find(alarms_, index, [](const auto& alarm) { return alarm->rule().index; });
    return found->get();
  }

 private:
  Moment last_notice_ = Moment::dawn();
  absl::InlinedVector<std::unique_ptr<Alarm>, 1> alarms_;
};

class AlertsStep final : public Step {
 public:
  AlertsStep(const plan::Alerts& plan, const Layout& input, std::span<AlertLink* const> links)
      : rework_(plan.reach, input, plan.key_slots) {
    // An alert goes after those that inhibit it, so one record that meets both announces only one.
    std::vector<bool> placed(plan.alerts.size());
    const auto place = [&](const auto& self, std::size_t index) -> void {
      if (placed[index]) {
        return;
      }
      placed[index] = true;
      for (std::size_t other = 0; other < placed.size(); ++other) {
        if (std::ranges::count(plan.alerts[index].unless, plan.alerts[other].name) > 0) {
          self(self, other);
        }
      }
      rules_.push_back({plan.alerts[index], plan, input, rework_, *links[index], index});
    };
    for (std::size_t index = 0; index < placed.size(); ++index) {
      place(place, index);
    }
  }

  Traits traits() const override {
    return {.ordered = true, .reads = kProvisional, .times = Times::kFallAfterGuess};
  }

  std::unique_ptr<StepState> make_state() const override {
    return std::make_unique<AlertsState>(rules_);
  }

  void list_pieces(std::vector<PieceName>& names) const override {
    for (const AlertRule& rule : rules_) {
      names.push_back({rule.alert.meaning, "alert " + rule.alert.name});
      rule.alert.memory.list_pieces(names);
    }
  }

 private:
  Rework rework_;
  std::vector<AlertRule> rules_;
};

}  // namespace

std::unique_ptr<Step> make_step(const plan::Alerts& plan, const Surroundings& around) {
  return std::make_unique<AlertsStep>(plan, around.input, around.links_of(plan));
}

}  // namespace weir::steps
