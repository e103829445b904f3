// One policy at run time: it follows the alarms that it takes, and sends each contact its news.
//
// A change to an alarm goes in three steps. Its track is *opened*, which takes it out of the sums
// and timers. It is changed. It is *closed*, which works out anew who is owed what and puts it
// back. Once all the tracks of a call are closed, the groups that they touched are rescheduled.
// So a notice costs the same whatever the size of its group, and only a message, or a change of
// duty, visits every member. The sums and timers follow from the rest, and are not saved.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "base/bytes.h"
#include "notify/group.h"
#include "plan/plan.h"

namespace weir::notify {

// Raised alarms need no limit here, since each has a key in a pipeline.
struct Limits {
  // Beyond this many alarms that are not raised, the one that cleared longest ago is forgotten,
  // and first those of which everybody has heard. It bounds the groups without members too.
  std::size_t cleared = 100'000;
  // Beyond this, further notices are kept without their `data`.
  std::int64_t notice_bytes = std::int64_t{16} << 20;
};

struct Counts {
  std::uint64_t occurrences = 0;
  std::uint64_t messages = 0;
  std::uint64_t dropped = 0;   // Cleared alarms that were forgotten with news untold.
  std::uint64_t abridged = 0;  // Notices kept without their `data`.
};

class Dispatcher {
 public:
  using Tracks = std::map<std::string, Track, std::less<>>;
  using Groups = std::map<std::string, Group, std::less<>>;
  // How a raised alarm stands; nothing if it is raised no more.
  using Look = std::function<std::optional<Attention>(const AlarmName& name)>;
  // Stores a row, or with no bytes erases it.
  using Store = std::function<void(std::string_view part, std::optional<std::string_view> bytes)>;

  Dispatcher(const plan::Plan& plan, const plan::Policy& policy, Surroundings& around,
             Limits limits = {})
      : plan_(plan), policy_(policy), around_(around), limits_(limits) {}

  // After any `restore`, and before all other calls.
  void begin();

  // None of these sends anything; they may make `fire` due at once.
  void announce(const AlarmName& name, Value notice, Attention attention);
  void set_attention(const AlarmName& name, Attention attention);
  // Asks about every alarm that it takes to be raised. One that is not gets a clear.
  void review(const Look& look);
  // A schedule, the wall clock or a contact's outputs may have changed.
  void follow_duty();
  // Whether a `where` calls a plugin that has crashed, and so gives null. This is not saved.
  void set_quarantined(bool quarantined);

  // Both take the steady time before which no message may go.
  Time due(Time quiet_until) const;
  void fire(Time quiet_until);

  void save(bool all, const Store& store);
  bool restore(std::string_view part, std::string_view bytes);

  // For looking inside.
  const plan::Plan& plan() const { return plan_; }
  const plan::Policy& policy() const { return policy_; }
  const Surroundings& around() const { return around_; }
  const Duty& duty() const { return duty_; }
  const Tracks& tracks() const { return tracks_; }
  const Groups& groups() const { return groups_; }
  const Counts& counts() const { return counts_; }
  bool quarantined() const { return quarantined_; }
  bool knows_as_raised(const AlarmName& name) const;

 private:
  // The first letter of a row's part. They are part of the stored format.
  static constexpr char kCountsRow = 'c';
  static constexpr char kGroupRow = 'g';
  static constexpr char kTrackRow = 'a';

  // The steady time, and the id.
  using Timers = std::set<std::pair<Time, std::string_view>>;

  void catch_up();
  void revisit_tracks(bool judges_again);
  void judge_again(Occurrence& occurrence);
  // The wall time after `wall` at which a `where` may next come out differently, or kNever.
  Time next_condition_edge(Time wall) const;
  void take_raise(Track& track, Value notice, Attention attention);
  void take_clear(Track& track, Value notice);
  Value within_limit(Value notice);
  Group& group_for(Value fields);

  void open(Track& track);
  void close(Track& track);
  void remove(Track& track);
  void drop_excess();
  void reschedule();
  void send_due(Group& group);
  void note_telling(Occurrence& occurrence, std::size_t addressee);

  void note_unsaved(char kind, std::string_view id, bool is_new = false);
  void note_removed(char kind, std::string_view id);
  void write_track(const Track& track, ByteWriter& out) const;
  void write_group(const Group& group, ByteWriter& out) const;
  bool read_track(std::string_view id, ByteReader& in);
  bool read_group(ByteReader& in);
  // Nothing for a contact that the policy no longer names.
  std::optional<std::size_t> addressee_named(std::string_view name) const;
  const std::string& name_of_addressee(std::size_t addressee) const {
    return plan_.contacts[policy_.contacts[addressee]].name;
  }

  const plan::Plan& plan_;
  const plan::Policy& policy_;
  Surroundings& around_;
  Limits limits_;
  Arena arena_;

  Tracks tracks_;
  Groups groups_;
  Counts counts_;

  bool quarantined_ = false;
  bool reads_schedules_ = false;  // A `where` calls `during`.
  Duty duty_;
  Time duty_due_ = kNever;
  Timers track_timers_;
  Timers group_timers_;
  // The tracks that are not raised: whether anybody has yet to hear, the clear's time, and the id.
  std::set<std::tuple<bool, Time, std::string_view>> cleared_;
  std::int64_t notice_bytes_ = 0;
  std::set<std::string_view> touched_;  // Groups. It is empty between calls.
  // The parts of the rows that have changed, and whether the store has each.
  std::map<std::string, bool> unsaved_;
  std::string saved_counts_;
};

}  // namespace weir::notify
