// A key, as the observers of its pipeline see it.
#pragma once

#include <utility>

#include "engine/dry_run.h"
#include "engine/run.h"
#include "steps/alarm.h"

namespace weir::engine {

class KeyForObserver final : public integrations::ObservedKey {
 public:
  KeyForObserver(Pipeline& pipeline, Key& key) : key_(key), pipeline_(pipeline) {}

  std::uint64_t number() const override { return key_.number; }
  std::string label() const override { return key_label(key_.values.values()); }
  std::string field_id(std::size_t index) const override {
    std::string id;
    append_key_id(id, key_.values.values()[index]);
    return id;
  }
  Arena& arena() const override { return pipeline_.world().arena; }
  void mark_unsaved() const override { key_.unsaved = true; }

  void publish(const plan::Output& output, std::string_view topic, std::string_view payload,
               bool urgent) const override {
    World& world = pipeline_.world();
    ++world.published;
    world.sink.publish({.origin = pipeline_.plan().name,
                        .broker = world.plan.brokers[output.broker()],
                        .output = output,
                        .topic = topic,
                        .payload = payload,
                        .is_json = !payload.empty(),
                        .is_notice = urgent,
                        .retain = true,
                        .at = world.stamp(),
                        .is_announcement = true});
  }
  void drop(Drop reason, std::string_view cause) const override {
    pipeline_.outlet().drop(reason, "", "", cause);
  }
  void repeat_notice(std::size_t step, std::size_t alert,
                     std::function<void(Record&)> take) const override {
    DryRun dry_run(Run(pipeline_, key_), std::move(take));
    key_.states[step]->look_at_alarm(alert)->repeat_notice(dry_run);
  }

 private:
  Key& key_;
  Pipeline& pipeline_;
};

}  // namespace weir::engine
