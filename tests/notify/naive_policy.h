// The rules of the manual for one fixed policy, worked out afresh every second by looking at
// every alarm. It has no timers, sums or saved state, and forgets nothing.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace weir::test {

// A key is its pack and one more letter. A reading is 0 for quiet, 1 for a warning, 2 for critical.
inline constexpr const char* kNaivePolicyYaml = R"(
sources:
  cases: {topic: "case/{pack}/{device}"}
pipelines:
  warm:
    from: cases
    by: device
    steps:
      - alert:
          levels: [{severity: warning, when: value > 0}, {severity: critical, when: value > 1}]
schedules:
  early: {timezone: UTC, times: [00:00-00:03, 00:07-00:10, 00:14-01:00]}
  late: {timezone: UTC, times: [00:03-00:05, 00:09-00:12, 00:14-01:00]}
contacts: {store: store, on_call: on_call, manager: manager}
notify:
  cold:
    group: {by: pack, wait: 4s, every: 15s}
    to:
      - {contact: store, during: early}
      - {contact: on_call, during: late}
      - {contact: manager, after: 25s, where: severity = 'critical'}
    repeat: 70s
    chatter: 40s
)";

class NaivePolicy {
 public:
  static constexpr std::size_t kManager = 2;
  static constexpr std::array<const char*, 3> kContacts = {"store", "on_call", "manager"};

  // Each second is passed in turn, before its inputs.
  void pass(int second);
  void read(const std::string& key, int level);
  void acknowledge(const std::string& key);
  void shelve(const std::string& key, int seconds);
  void set_failing(std::size_t contact, bool failing);

  bool is_acknowledged(const std::string& key) const;
  // Such as `34 store a new ax:2 cleared open ax:2 reminder 0`.
  std::vector<std::string> take_messages() { return std::exchange(messages_, {}); }

 private:
  struct Key {
    int level = 0;
    int announced = 0;
    bool acknowledged = false;
    std::optional<int> shelved_until;
    std::optional<int> cleared_at;
  };

  struct Hearer {
    bool owed = false;
    bool was_owed = false;
    int level = 0;  // As last told; 0 until then.
    bool acknowledged = false;
    bool knows_end = false;
  };

  struct Alarm {
    std::string key;
    int seen = 0;
    int level = 0;
    bool chatters = false;
    bool raised = true;
    bool over = false;  // Its clear is news.
    bool acknowledged = false;
    bool held = false;
    std::array<Hearer, 3> hearers;

    bool is_told() const;
    bool is_new_to(std::size_t contact) const;
    bool is_ended_for(std::size_t contact) const;
  };

  struct Line {
    std::optional<int> news_since;
    std::optional<int> last_sent;
    int last_level = 0;
    int reminders = 0;
  };

  bool is_on_duty(std::size_t contact) const;
  bool can_hear(std::size_t contact) const { return is_on_duty(contact) && !failing_.at(contact); }
  Alarm* live_alarm(const std::string& key);
  void announce(const std::string& name);
  void owe(Alarm& alarm, std::size_t contact) const;
  void hand_on(std::size_t index);
  int level_of_news(char pack, std::size_t contact) const;
  void look();
  bool is_due(char pack, std::size_t contact);
  void write_message(char pack, std::size_t contact);
  void mark_told(char pack, std::size_t contact);
  void send();

  int now_ = 0;
  std::map<std::string, Key> keys_;
  std::vector<Alarm> alarms_;
  std::map<std::pair<char, std::size_t>, Line> lines_;
  std::array<bool, 3> failing_{};
  std::vector<std::string> messages_;
};

}  // namespace weir::test
