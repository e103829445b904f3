// All of a plan's alerts, across pipelines and keys: `unless`, `watch`, and what is logged.
#pragma once

#include <deque>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "engine/engine.h"
#include "engine/run.h"
#include "engine/watch.h"
#include "steps/alarm.h"

namespace weir::engine {

class AlertRegistry;

// One alert, and where to find its alarm in each key.
class AlertHandle final : public steps::AlertLink {
 public:
  AlertHandle(AlertRegistry& board, const plan::Alert& alert, Pipeline& pipeline, std::size_t step,
              std::size_t index)
      : board_(board), alert_(alert), pipeline_(pipeline), step_(step), index_(index) {}

  const plan::Alert& alert() const { return alert_; }
  Pipeline& pipeline() const { return pipeline_; }
  // Good until the next use of this alert's step, for any key.
  const steps::Alarm& alarm(const Key& key) const {
    return *key.states[step_]->look_at_alarm(index_);
  }
  // For a caller that commits, or arms the key's timer again.
  steps::Alarm& alarm_to_change(const Key& key) const { return *key.states[step_]->alarm(index_); }
  std::size_t step() const { return step_; }
  // By a shelve or by `unless`, at present. It must have been raised.
  bool is_held_back(const Key& key);
  // An internal alert counts for none.
  std::size_t count_raised() const;
  // Nothing if it can be raised for all the keys that it should be able to.
  std::optional<BlindAlert> blindness() const;

  // Calls `change` with the key's alarm and a context, and commits.
  template <typename Change>
  void change(Key& key, const Change& change) const {
    Run run(pipeline_, key);
    const Arena::Scope scope(run.arena());
    change(*run.step(step_).alarm(index_), run);
    run.commit();
  }
  // Whether `resend` reaches the pipeline's outputs; else it does nothing.
  bool can_resend() const { return pipeline_.can_resend(step_); }
  void resend(Key& key, Resend resend) const;

  // Starts the waits of the keys in `watch`, and ends those of keys that only it had brought in.
  void apply_watch() const;
  void inhibit_by(AlertHandle& inhibitor);
  // Adds an event to the alarm log, with `details` among its fields.
  void log(std::span<const Value> key, std::string_view event, std::span<const Member> details);

  Time inhibited_until(std::span<const Value> key, bool no_data) override;
  void released(std::span<const Value> key) override;
  void reviewed(std::span<const Value> key) override;
  void announced(std::span<const Value> key, const Record& notice) override;
  void held_back(std::span<const Value> key, const steps::Occurrence& occurrence, Time time,
                 Value message) override;
  void shelve_expired(std::span<const Value> key, const steps::Occurrence& occurrence) override;
  void saw_unknown(Value fields) override;
  void planned_shelve_began(std::span<const Value> key,
                            const steps::PlannedShelve& shelve) override;

 private:
  Watch watch() const { return {alert_.watch, alert_.watched_table}; }

  AlertRegistry& board_;
  const plan::Alert& alert_;
  Pipeline& pipeline_;
  std::size_t step_;
  std::size_t index_;
  std::vector<const AlertHandle*> inhibitors_;
  std::vector<AlertHandle*> inhibits_;
};

class AlertRegistry {
 public:
  explicit AlertRegistry(World& world) : world_(world) {}

  std::vector<steps::AlertLink*> add(const plan::Alerts& alerts, Pipeline& pipeline,
                                     std::size_t step);
  // Once every alert is added.
  void connect();

  std::list<AlertHandle>& handles() { return handles_; }
  AlertHandle* find(std::string_view name);

  bool has_reviews() const { return !reviews_.empty(); }
  // Announces the alarms that are no longer inhibited.
  void review();

  void save(ByteWriter& out) const;
  void restore(ByteReader& in);

 private:
  friend class AlertHandle;

  struct Review {
    AlertHandle* handle;
    std::optional<std::string> id;  // None for every key.

    bool operator==(const Review&) const = default;
  };

  World& world_;
  std::list<AlertHandle> handles_;
  std::deque<Review> reviews_;  // Empty between inputs.
};

}  // namespace weir::engine
