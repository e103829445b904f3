#include "notify/naive_policy.h"

#include <fmt/core.h>

#include <algorithm>

namespace weir::test {
namespace {

constexpr int kNaiveWait = 4;
constexpr int kNaiveEvery = 15;
constexpr int kNaiveAfter = 25;
constexpr int kNaiveRepeat = 70;
constexpr int kNaiveChatter = 40;

}  // namespace

bool NaivePolicy::Alarm::is_told() const {
  return hearers[0].level + hearers[1].level + hearers[2].level > 0;
}

bool NaivePolicy::Alarm::is_new_to(std::size_t contact) const {
  const Hearer& hearer = hearers.at(contact);
  if (hearer.level == 0) {
    return hearer.owed;
  }
  return !hearer.knows_end && !held &&
         (level > hearer.level || (raised && hearer.acknowledged && !acknowledged));
}

bool NaivePolicy::Alarm::is_ended_for(std::size_t contact) const {
  const Hearer& hearer = hearers.at(contact);
  return over && (hearer.owed || (hearer.level > 0 && !hearer.knows_end));
}

bool NaivePolicy::is_on_duty(std::size_t contact) const {
  const int minute = now_ / 60;
  if (contact == kManager || minute >= 14) {
    return true;
  }
  return contact == 0 ? minute < 3 || (minute >= 7 && minute < 10)
                      : (minute >= 3 && minute < 5) || (minute >= 9 && minute < 12);
}

bool NaivePolicy::is_acknowledged(const std::string& key) const {
  return keys_.at(key).announced > 0 && keys_.at(key).acknowledged;
}

NaivePolicy::Alarm* NaivePolicy::live_alarm(const std::string& key) {
  const auto found = std::ranges::find_if(
      alarms_, [&](const Alarm& alarm) { return alarm.key == key && !alarm.over; });
  return found == alarms_.end() ? nullptr : &*found;
}

void NaivePolicy::announce(const std::string& name) {
  Key& key = keys_[name];
  if (key.level == key.announced || (key.level > 0 && key.shelved_until)) {
    return;
  }
  key.announced = key.level;
  Alarm* alarm = live_alarm(name);
  if (key.level == 0) {
    key.cleared_at = now_;
    alarm->raised = false;
    alarm->over = !alarm->chatters;
    return;
  }
  if (alarm == nullptr) {
    const bool chatters = key.cleared_at && now_ - *key.cleared_at < kNaiveChatter;
    alarm = &alarms_.emplace_back(Alarm{.key = name, .seen = now_, .chatters = chatters});
  }
  alarm->raised = true;
  alarm->level = key.level;
}

void NaivePolicy::owe(Alarm& alarm, std::size_t contact) const {
  Hearer& hearer = alarm.hearers.at(contact);
  if (hearer.level > 0) {
    hearer.acknowledged = hearer.acknowledged || alarm.acknowledged;
  } else if (!can_hear(contact) && alarm.is_told()) {
    hearer.owed = false;
  } else if (alarm.raised) {
    const bool is_called =
        !alarm.held && (contact == kManager ? !alarm.acknowledged && alarm.level == 2 &&
                                                  now_ - alarm.seen >= kNaiveAfter
                                            : !alarm.acknowledged || !alarm.is_told());
    hearer.owed = (is_called && is_on_duty(contact)) || (hearer.owed && !can_hear(contact));
    hearer.was_owed = is_called ? hearer.owed : hearer.was_owed;
  }
}

// Rule 4.
void NaivePolicy::hand_on(std::size_t index) {
  Alarm& alarm = alarms_[index];
  bool is_latest = true;
  for (std::size_t later = index + 1; later < alarms_.size(); ++later) {
    if (alarms_[later].key == alarm.key) {
      const Hearer& manager = alarms_[later].hearers[kManager];
      is_latest = alarm.hearers[0].owed = alarm.hearers[1].owed = false;
      alarm.hearers[kManager].owed =
          alarm.hearers[kManager].owed && !manager.owed && manager.level == 0;
    }
  }
  if (is_latest && !alarm.raised && !alarm.is_told() && !alarm.hearers[0].was_owed &&
      !alarm.hearers[1].was_owed && (can_hear(0) || can_hear(1))) {
    Hearer& first = alarm.hearers.at(can_hear(0) ? 0 : 1);
    first.owed = first.was_owed = true;
  }
}

int NaivePolicy::level_of_news(char pack, std::size_t contact) const {
  int level = 0;
  for (const Alarm& alarm : alarms_) {
    if (alarm.key[0] == pack && (alarm.is_new_to(contact) || alarm.is_ended_for(contact))) {
      level = std::max(level, alarm.level);
    }
  }
  return level;
}

void NaivePolicy::look() {
  for (Alarm& alarm : alarms_) {
    const Key& key = keys_[alarm.key];
    if (alarm.raised) {
      alarm.acknowledged = key.acknowledged;
      alarm.held = key.shelved_until.has_value();
    }
    alarm.over = alarm.over || (!alarm.raised && now_ - *key.cleared_at >= kNaiveChatter);
    for (std::size_t contact = 0; contact < kContacts.size(); ++contact) {
      owe(alarm, contact);
    }
  }
  for (std::size_t index = 0; index < alarms_.size(); ++index) {
    hand_on(index);
  }
  for (const char pack : {'a', 'b'}) {
    for (std::size_t contact = 0; contact < kContacts.size(); ++contact) {
      std::optional<int>& since = lines_[{pack, contact}].news_since;
      since = level_of_news(pack, contact) > 0 ? std::optional(since.value_or(now_)) : std::nullopt;
    }
  }
}

bool NaivePolicy::is_due(char pack, std::size_t contact) {
  const Line& line = lines_[{pack, contact}];
  if (line.news_since) {
    return now_ - *line.news_since >= kNaiveWait &&
           (!line.last_sent || now_ - *line.last_sent >= kNaiveEvery ||
            level_of_news(pack, contact) > line.last_level);
  }
  return line.last_sent && now_ - *line.last_sent >= kNaiveRepeat &&
         std::ranges::any_of(alarms_, [&](const Alarm& alarm) {
           return alarm.key[0] == pack && alarm.hearers.at(contact).level > 0 && alarm.raised &&
                  !alarm.acknowledged && !alarm.held;
         });
}

void NaivePolicy::write_message(char pack, std::size_t contact) {
  Line& line = lines_[{pack, contact}];
  line = {.last_sent = now_, .reminders = line.news_since ? 0 : line.reminders + 1};
  std::string fresh;
  std::string cleared;
  std::string open;
  for (const int level : {2, 1}) {
    for (const Alarm& alarm : alarms_) {
      const Hearer& hearer = alarm.hearers.at(contact);
      const bool is_open = !alarm.over && (hearer.owed || hearer.level > 0);
      if (alarm.key[0] == pack && alarm.level == level &&
          (is_open || alarm.is_ended_for(contact))) {
        const std::string word = fmt::format(" {}:{}", alarm.key, level);
        fresh += alarm.is_new_to(contact) ? word : "";
        (is_open ? open : cleared) += word;
        line.last_level = std::max(line.last_level, level);
      }
    }
  }
  messages_.push_back(fmt::format("{} {} {} new{} cleared{} open{} reminder {}", now_,
                                  kContacts.at(contact), pack, fresh, cleared, open,
                                  line.reminders));
}

void NaivePolicy::mark_told(char pack, std::size_t contact) {
  for (Alarm& alarm : alarms_) {
    Hearer& hearer = alarm.hearers.at(contact);
    if (alarm.key[0] != pack) {
      continue;
    }
    if (alarm.is_new_to(contact)) {
      hearer = {.level = alarm.level, .acknowledged = alarm.acknowledged};
    }
    hearer.level = std::min(hearer.level, alarm.level);
    hearer.knows_end = hearer.level > 0 && alarm.over;
  }
}

void NaivePolicy::send() {
  look();
  std::vector<std::pair<char, std::size_t>> sent;
  for (const auto& [name, line] : lines_) {
    if (can_hear(name.second) && is_due(name.first, name.second)) {
      write_message(name.first, name.second);
      sent.push_back(name);
    }
  }
  for (const auto& [pack, contact] : sent) {
    mark_told(pack, contact);
  }
  if (!sent.empty()) {
    look();
  }
}

void NaivePolicy::pass(int second) {
  now_ = second;
  for (auto& [name, key] : keys_) {
    if (key.shelved_until == now_) {
      look();
      key.shelved_until.reset();
      announce(name);
    }
  }
  send();
}

void NaivePolicy::read(const std::string& key, int level) {
  Key& state = keys_[key];
  state.acknowledged = state.acknowledged && level <= state.level;
  state.level = level;
  announce(key);
  send();
}

void NaivePolicy::acknowledge(const std::string& key) {
  keys_[key].acknowledged = keys_[key].acknowledged || keys_[key].announced > 0;
  send();
}

void NaivePolicy::shelve(const std::string& key, int seconds) {
  keys_[key].shelved_until = now_ + seconds;
  send();
}

void NaivePolicy::set_failing(std::size_t contact, bool failing) {
  failing_.at(contact) = failing;
  send();
}

}  // namespace weir::test
