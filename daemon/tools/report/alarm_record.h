// What the alarm log says of a period, with its entries joined into whole stories.
//
// Two clocks meet here. An excursion is a fact about readings, so it begins and ends by its key's
// time, as the rows of a table do. What people were told and what they did is by the gateway's.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "plan/alert.h"
#include "report/archive.h"
#include "report/period.h"

namespace weir::report {

// A key's fields and their values, as `key_part` gives them.
using NamedKey = std::vector<std::pair<std::string, std::string>>;

struct Action {
  std::string event;  // `acknowledged`, `shelved` or `forgotten`.
  Time at = 0;
  std::string by;
  std::string why;
};

// One occurrence of an alert for a key, whether or not it was announced.
struct Excursion {
  std::string id;
  std::string pipeline;
  std::string alert;
  NamedKey key;
  plan::Severity severity = plan::Severity::kInfo;  // The highest that it reached.
  bool no_data = false;                             // At any time.
  std::string message;                              // The first at that severity.
  std::string held_by;                              // Empty if nothing ever held it back.

  Time began = 0;
  Time ended = kNever;
  std::string ending;  // Why it ended, if no reading said so.

  Time raised_at = kNever;  // kNever if it was not announced, or if the log begins later.
  Time cleared_at = kNever;
  std::vector<Action> actions;
  std::vector<std::string> told;  // Contacts.

  std::string label() const;
  // The first acknowledgement, or null.
  const Action* acknowledgement() const;
};

struct Outage {
  std::string event;  // `down` or `deaf`.
  std::string cause;
  Time since = 0;
  Time until = kNever;
};

// Any other entry, such as a change of a limit or a reload.
struct Change {
  Time at = 0;
  std::string event;
  std::string subject;
  std::string key;
  std::string details;
  std::string by;
  std::string why;
  std::string json;
};

struct AlarmRecord {
  Time log_begins = kNever;  // kNever if it is empty.
  // Those that touch the period, each kind in the order of the log.
  std::vector<Excursion> excursions;
  std::vector<Outage> outages;
  std::vector<Change> changes;
  std::set<NamedKey> forgotten;  // Before the period.
};

// It is given the whole log, as a story may begin before the period and end after it.
class AlarmRecorder {
 public:
  explicit AlarmRecorder(const Period& period) : period_(period) {}

  void take(const store::LogEntry& entry, Value fields);
  AlarmRecord finish() &&;

 private:
  using Excursions = std::map<std::uint64_t, Excursion>;

  Excursion* find(const std::string& id);
  Excursion& find_or_begin(Time at, Value fields);
  void take_raise(Time at, bool is_announced, Value fields);
  void end(Excursion& excursion, Time at, Time time, std::string ending);
  void take_action(Time at, const std::string& event, Value fields);
  void take_message(Value fields);
  void take_outage(Time at, const std::string& event, Value fields);
  void take_loss(Time at);
  void end_if_lost(const std::string& id);
  void keep(Outage outage);
  void follow_clock(Time at);
  bool touches_period(const Excursion& excursion) const;

  const Period& period_;
  AlarmRecord record_;
  Excursions excursions_;
  Time last_at_ = kFirstTime;
  Time latest_at_ = kFirstTime;
  std::uint64_t next_number_ = 0;
  std::map<std::string, std::uint64_t> numbers_;  // By id.
  // By alert and key.
  std::map<std::pair<std::string, NamedKey>, std::string> open_ids_;
  std::map<std::pair<std::string, NamedKey>, Action> shelves_;
  // By cause. One has an `until` if state was lost then, and it has not been logged again since.
  std::map<std::string, Outage> deaf_;
  // When state was lost, for each open excursion of which the log has said nothing since.
  std::map<std::string, Time> lost_at_;
};

Result<AlarmRecord> read_alarm_record(Archive& archive, const Period& period);

}  // namespace weir::report
