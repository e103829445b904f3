// Seeded histories of readings, commands and failing contacts, through the whole engine.
#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <set>

#include "notify/naive_policy.h"
#include "support/harness.h"

namespace weir::test {
namespace {

constexpr auto kHistoryKeys = std::to_array<const char*>({"ax", "ay", "az", "bx"});

// Runs the engine beside the oracle, and holds its messages to the promises, which need no oracle.
class Trial {
 public:
  Trial() : run_(kNaivePolicyYaml, 4) {
    for (const std::string key : kHistoryKeys) {
      read(key, 0);
    }
  }

  void pass_to(int second) {
    while (now_ < second) {
      naive_.pass(++now_);
    }
    run_.tick(at());
    compare();
  }

  void read(const std::string& key, int level) {
    naive_.read(key, level);
    run_.send(at(), fmt::format("case/{}/{}", key[0], key), std::to_string(level));
    if (level > 0 && !shelved_.contains(key) && levels_[key] == 0) {
      unheard_.insert(key);
    }
    levels_[key] = level;
    compare();
  }

  void acknowledge(const std::string& key) {
    naive_.acknowledge(key);
    run_.command(at(), {.target = "warm", .key = key});
    compare();
  }

  void shelve(const std::string& key, int seconds) {
    naive_.shelve(key, seconds);
    run_.command(at(), {.verb = engine::Command::Verb::kShelve,
                        .target = "warm",
                        .key = key,
                        .length = seconds * kSecond});
    shelved_.insert(key);
    unheard_.erase(key);
    compare();
  }

  void set_failing(std::size_t contact, bool failing) {
    naive_.set_failing(contact, failing);
    run_.input(at(), [&](engine::Engine& engine, Stamp now) {
      engine.set_failing(now, contact, failing);
    });
    compare();
  }

  void reload() {
    run_.reload(at(), kNaivePolicyYaml);
    compare();
  }

  // An alarm that lasts reaches somebody.
  void check_raised_are_known() const {
    for (const auto& [key, level] : levels_) {
      const auto knows = [&, name = key](const auto& entry) { return entry.second == name; };
      CHECK_MESSAGE((level == 0 || std::ranges::any_of(heard_, knows)), key);
    }
  }

  // Whoever heard a raise has heard its clear, and so has somebody of each that nobody shelved.
  void check_all_is_told() const {
    CHECK(heard_.empty());
    CHECK(unheard_.empty());
  }

  int escalations = 0;
  int messages = 0;

 private:
  Duration at() const { return now_ * kSecond; }

  void compare() {
    std::vector<std::string> said;
    for (const Published& message : run_.take()) {
      said.push_back(hear(message));
    }
    std::vector<std::string> expected = naive_.take_messages();
    std::ranges::sort(said);
    std::ranges::sort(expected);
    REQUIRE(fmt::format("{}", fmt::join(said, "\n")) ==
            fmt::format("{}", fmt::join(expected, "\n")));
  }

  std::string hear(const Published& message) {
    const Arena::Scope scope(arena_);
    const Value record = *parser_.parse(message.payload, arena_);
    std::string line = fmt::format("{} {} {}", message.at / kSecond, message.topic,
                                   record.member("group").member("pack").as_text());
    for (const char* list : {"new", "cleared", "open"}) {
      line += fmt::format(" {}", list);
      for (const Value notice : record.member(list).as_list()) {
        line += fmt::format(" {}:{}", notice.member("device").as_text(),
                            notice.member("severity") == Value::text("critical") ? 2 : 1);
      }
    }
    check_promises(message.topic, record);
    ++messages;
    const Value reminder = record.member("reminder");
    return fmt::format("{} reminder {}", line, reminder.is_null() ? 0 : reminder.as_int());
  }

  void check_promises(const std::string& contact, Value record) {
    const auto key_of = [](Value notice) { return to_text(notice.member("device")); };
    const auto name_of = [&](Value notice) { return contact + to_text(notice.member("alert_id")); };
    const auto is_heard = [&](const std::string& key) {
      return std::ranges::any_of(heard_, [&](const auto& entry) {
        return entry.first.starts_with(contact) && entry.second == key;
      });
    };
    const std::span<const Value> fresh = record.member("new").as_list();
    const auto is_fresh = [&](Value notice) {
      return std::ranges::any_of(fresh,
                                 [&](Value each) { return name_of(each) == name_of(notice); });
    };
    // Nobody gets a clear without its raise.
    for (const Value notice : record.member("cleared").as_list()) {
      CHECK((heard_.erase(name_of(notice)) == 1 || is_fresh(notice)));
    }
    for (const Value notice : record.member("open").as_list()) {
      if (is_heard(key_of(notice))) {
        continue;
      }
      CHECK(is_fresh(notice));
      heard_[name_of(notice)] = key_of(notice);
      if (contact == "manager") {
        // An acknowledgement stops escalation.
        CHECK_FALSE(naive_.is_acknowledged(key_of(notice)));
        ++escalations;
      }
    }
    for (const char* list : {"cleared", "open"}) {
      for (const Value notice : record.member(list).as_list()) {
        unheard_.erase(key_of(notice));
      }
    }
  }

  Harness run_;
  NaivePolicy naive_;
  JsonParser parser_{64};
  Arena arena_;
  int now_ = 0;
  std::map<std::string, int> levels_;
  std::map<std::string, std::string> heard_;  // A contact and an alert_id, to the key.
  std::set<std::string> shelved_;             // Ever.
  std::set<std::string> unheard_;
};

void act_at_random(Trial& trial, std::mt19937& random) {
  const auto roll = [&](unsigned sides) { return static_cast<int>(random() % sides); };
  const std::string key = kHistoryKeys.at(random() % kHistoryKeys.size());
  const int kind = roll(40);
  if (kind < 26) {
    trial.read(key, std::max(0, roll(4) - 1));
  } else if (kind < 32) {
    trial.acknowledge(key);
  } else if (kind < 34) {
    trial.shelve(key, 1 + roll(60));
  } else if (kind < 39) {
    const std::size_t contact = random() % 3;
    trial.set_failing(contact, roll(3) == 0);
  } else {
    trial.reload();
  }
}

TEST_CASE("policies say what a naive oracle says, and keep their promises") {
  int messages = 0;
  int escalations = 0;
  for (unsigned seed = 1; seed <= 12; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Trial trial;
    const unsigned longest_pause = seed % 2 == 0 ? 12 : 30;
    for (int second = 0; second < 800; second += static_cast<int>(random() % longest_pause)) {
      trial.pass_to(second);
      act_at_random(trial, random);
    }
    for (std::size_t contact = 0; contact < 3; ++contact) {
      trial.set_failing(contact, false);
    }
    trial.pass_to(900);
    trial.check_raised_are_known();
    for (const std::string key : kHistoryKeys) {
      trial.read(key, 0);
    }
    trial.pass_to(1000);
    trial.check_all_is_told();
    messages += trial.messages;
    escalations += trial.escalations;
  }
  CHECK(messages > 300);
  CHECK(escalations > 20);
}

TEST_CASE("state stays bounded through a weekend of chatter with nobody on duty") {
  // The run begins on a Thursday.
  Harness run(R"(
sources: {cases: {topic: "case/{device}"}}
pipelines: {warm: {from: cases, steps: [alert: {when: value > 0}]}}
schedules: {office: {timezone: UTC, times: [mon-fri 08:00-17:00]}}
contacts: {store: store}
notify: {cold: {to: {contact: store, during: office}}}
)",
              50);
  const auto saved_bytes = [&] {
    SavedRows saved;
    run.engine().save(engine::Save::kAll, saved);
    std::size_t bytes = 0;
    for (const auto& [name, row] : saved.rows) {
      bytes += name.starts_with('m') ? name.size() + row.size() : 0;
    }
    return bytes;
  };
  std::size_t early_on = 0;
  for (int turn = 0; turn < 288; ++turn) {
    const Duration at = (2 * kDay) + (turn * 10 * kMinute);
    run.send(at, "case/fast", turn % 2 == 0 ? "1" : "0");
    run.send(at, "case/slow", turn % 12 == 0 ? "1" : "0");
    if (turn < 24) {
      early_on = std::max(early_on, saved_bytes());
    } else if (turn % 7 == 0) {
      REQUIRE(saved_bytes() <= early_on);
    }
  }
  run.tick(5 * kDay);
  CHECK(run.said({"new_count", "cleared_count", "open_count"}) == "4d8h30s store 2 2 0");
  run.tick(20 * kDay);
  CHECK(saved_bytes() < 100);
}

}  // namespace
}  // namespace weir::test
