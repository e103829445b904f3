// Ties the policies under `notify` to the rest of the engine: it hands them the alerts' notices,
// tells them which alarms are acknowledged or held back, and publishes their messages.
//
// Whether an alarm is held back can depend on other alerts, which may still change at the same
// moment. So a change only notes whom it concerns, and those alarms are looked at in `fire`, after
// the other timers and reviews of that moment.
#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/alert_registry.h"
#include "engine/outlet.h"
#include "engine/stats.h"
#include "notify/dispatcher.h"

namespace weir::engine {

class Notifications final : private notify::Surroundings {
 public:
  Notifications(World& world, AlertRegistry& board);
  Notifications(const Notifications&) = delete;
  Notifications& operator=(const Notifications&) = delete;
  ~Notifications() = default;

  // The engine has been started or restored.
  void begin();

  void announced(AlertHandle& handle, const Key& key, const Record& notice);
  // That alarm, or with no key id each of that alert, may be held back or released.
  void look_at(const AlertHandle& handle, std::optional<std::string> key_id);
  // The same for every alarm, which may also have been acknowledged or lost.
  void look_at_all();
  // Also hands each policy the announced alarms that it does not know, as a new policy needs.
  void reconcile();
  // A schedule's table has changed, or the wall clock was stepped.
  void follow_duty();
  void set_failing(std::size_t contact, bool failing);
  // Takes what Engine::quarantine was given.
  void quarantine(const std::set<std::string>& names);
  // No message goes before the next input. Otherwise a weekend of downtime would end in a burst of
  // reminders, and in messages to those who were on duty then.
  void hold_messages();

  Moment due() const { return due_; }
  // `input` is the steady time of the input at hand.
  void fire(Time input);

  void save(Save what, StateSink& rows);
  bool restore(const RowName& name, std::string_view bytes);

  bool is_failing(std::size_t contact) const override { return failing_[contact]; }
  // Fills in `policies` and `contacts`.
  void add_to(Stats& stats) const;
  // Writes a list, with an object for each policy.
  void describe(JsonWriter& json) const;
  // Sentences on who was told of the alarm, who is next, or why nobody was.
  std::vector<std::string> explain(std::string_view alert, std::string_view label) const;

 private:
  Stamp now() const override { return world_.stamp(); }
  const plan::Timetable& timetable(std::size_t schedule) const override {
    return world_.schedules.at(schedule);
  }
  bool send(const notify::Message& message) override;
  void warn(std::string_view text) override { world_.sink.warn(text); }

  bool publish(const notify::Message& message, const plan::Output& output);
  void take_looks();
  void look_at_key(AlertHandle& handle, const Key& key);
  void offer_known_alarm(AlertHandle& handle, Key& key);
  void update_due();

  World& world_;
  AlertRegistry& board_;
  std::deque<notify::Dispatcher> dispatchers_;
  std::deque<Outlet> outlets_;  // For each contact.
  std::vector<bool> failing_;   // Likewise.
  Time held_since_ = kNever;    // Steady.
  Time quiet_until_ = kFirstTime;

  // These are empty between inputs.
  std::set<std::pair<std::string_view, std::optional<std::string>>> looks_;  // Alerts and key ids.
  bool looks_at_all_ = false;

  Moment due_ = Moment::never();
};

}  // namespace weir::engine
