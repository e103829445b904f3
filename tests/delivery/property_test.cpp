// Random traffic and random trouble, held against what a plain list of the messages says.
#include <array>
#include <map>
#include <random>
#include <ranges>
#include <set>

#include "delivery/rig.h"

namespace weir::delivery {
namespace {

class RandomRun {
 public:
  explicit RandomRun(std::uint64_t seed) : random_(seed), rig_(seed % 2 == 0) {
    rig_.judge = [this](const Rig::Message& message) { return judge(message); };
  }

  void run() {
    for (int step = 0; step < 80; ++step) {
      const std::uint64_t choice = random_() % 10;
      if (choice < 6) {
        add();
      } else if (choice == 6) {
        constexpr std::array kOutages = {Verdict::kTaken, Verdict::kTaken, Verdict::kFailed,
                                         Verdict::kBusy};
        outage_ = kOutages.at(random_() % kOutages.size());
        busy_topic_ = std::to_string(random_() % 8);
      } else {
        rig_.run_for(static_cast<Duration>(random_() % 3000) * kMillisecond);
        check_marks();
      }
    }
    outage_ = Verdict::kTaken;
    busy_topic_.clear();
    for (int probe = 0; probe < 400 && rig_.counts().queued > 0; ++probe) {
      add("probe", "w" + std::to_string(probe));
      rig_.run_for(10 * kSecond);
    }
  }

  void check_outcome() const {
    CHECK(rig_.counts().queued == 0);
    CHECK(rig_.counts().refused == bad_);
    CHECK(rig_.counts().delivered == added_.size() - bad_);
    std::map<std::string, std::string> last_notice;
    for (const Rig::Message& message : added_) {
      const bool is_notice = message.payload.starts_with('!');
      if (!is_bad(message)) {
        CAPTURE(message.payload);
        const auto arrivals = std::ranges::count(rig_.taken, message.payload);
        CHECK((arrivals == 1 || (arrivals > 1 && is_notice && has_bad_.contains(message.topic))));
        last_notice[message.topic] = is_notice ? message.payload : last_notice[message.topic];
      }
    }
    for (const auto& [topic, notice] : last_notice) {
      CHECK(last_taken_notice(topic) == notice);
    }
  }

 private:
  static bool is_bad(const Rig::Message& message) { return message.payload.ends_with("bad"); }

  Verdict judge(const Rig::Message& message) const {
    if (outage_ != Verdict::kTaken || message.topic == busy_topic_) {
      return outage_ != Verdict::kTaken ? outage_ : Verdict::kBusy;
    }
    return is_bad(message) ? Verdict::kDeclined : Verdict::kTaken;
  }

  void add() {
    const std::string topic = std::to_string(random_() % 5);
    const bool bad = random_() % 10 == 0;
    add(topic, (random_() % 2 == 0 ? "!" : "") + topic + ":" + std::to_string(added_.size()) +
                   (bad ? "bad" : ""));
    if (bad) {
      ++bad_;
      has_bad_.insert(topic);
    }
  }

  void add(const std::string& topic, const std::string& payload) {
    added_.push_back({topic, payload});
    rig_.add(topic, payload);
  }

  std::string last_taken_notice(const std::string& topic) const {
    const auto latest_first = std::views::reverse(rig_.taken);
    const auto found = std::ranges::find_if(
        latest_first, [&](const auto& each) { return each.starts_with("!" + topic + ":"); });
    return found == latest_first.end() ? "" : *found;
  }

  // A recovery that replays every output and every mark must be left with what is still queued.
  void check_marks() const {
    store::Outbox replayed;
    for (std::size_t index = 0; index < added_.size(); ++index) {
      Rig::add_to(replayed, index, added_[index].topic, added_[index].payload);
    }
    for (const store::DeliveryMark& mark : rig_.marks) {
      replayed.apply("s", mark);
    }
    REQUIRE(payloads_in(replayed) == payloads_in(rig_.outbox));
  }

  static Payloads payloads_in(const store::Outbox& outbox) {
    Payloads payloads;
    outbox.peek("s", 1000, [&](const store::Output& each) { payloads.emplace_back(each.payload); });
    return payloads;
  }

  std::mt19937_64 random_;
  Rig rig_;
  Verdict outage_ = Verdict::kTaken;
  std::string busy_topic_;
  std::vector<Rig::Message> added_;
  std::set<std::string> has_bad_;  // Topics.
  std::size_t bad_ = 0;
};

TEST_CASE("whatever the far side does, good messages arrive and only bad ones are dropped") {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    RandomRun run(seed);
    run.run();
    run.check_outcome();
  }
}

}  // namespace
}  // namespace weir::delivery
