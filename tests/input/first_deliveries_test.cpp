#include "input/first_deliveries.h"

#include <doctest/doctest.h>

#include <map>
#include <random>
#include <string>

#include "base/bytes.h"
#include "base/hash.h"

namespace weir::input {
namespace {

// Messages are single letters. The state goes through a snapshot of its changes after each.
class Subscriber {
 public:
  void receive(std::string_view letters, int first_id, bool flagged = false) {
    for (const char& letter : letters) {
      const auto id = static_cast<std::uint16_t>(first_id++);
      repeats += deliveries_.offer({"b", "t", {&letter, 1}, false, flagged, id}, false, now_,
                                   std::bind_front(&Subscriber::take, this));
      restart();
    }
  }
  void receive_flagged(std::string_view letters, int first_id) { receive(letters, first_id, true); }
  void lose_input() {
    deliveries_.note_gap();
    restart();
  }
  // Returns all that was taken, once nothing is held back.
  std::string settled() {
    now_ += FirstDeliveries::kLongestHold;
    if (deliveries_.next_due() <= now_) {
      deliveries_.release(now_, std::bind_front(&Subscriber::take, this));
    }
    CHECK(deliveries_.next_due() == kNever);
    return taken;
  }
  void restore(const store::Row& row) {
    saved_[std::string(row.name)] = row.bytes.value_or("");
    restart();
  }

  std::string taken;
  std::size_t repeats = 0;

 private:
  void take(const MessageInput& message, bool /*is_command*/) { taken += message.payload; }
  void restart() {
    store::Rows changes;
    deliveries_.save(false, changes);
    changes.for_each([&](const store::Row& row) {
      if (row.bytes) {
        saved_[std::string(row.name)] = *row.bytes;
      } else {
        saved_.erase(std::string(row.name));
      }
    });
    deliveries_ = {};
    for (const auto& [name, bytes] : saved_) {
      REQUIRE(deliveries_.restore({store::Section::kRedelivery, name, bytes}));
    }
  }

  FirstDeliveries deliveries_;
  std::map<std::string, std::string> saved_;
  Time now_ = 0;
};

TEST_CASE("first deliveries: the last messages are repeats also under new packet ids") {
  Subscriber subscriber;
  subscriber.receive("abcdef", 1);
  subscriber.receive_flagged("defg", 1);
  CHECK(subscriber.taken == "abcdefg");
  CHECK(subscriber.repeats == 3);
}

TEST_CASE("first deliveries: a run of repeats goes on after another broken connection") {
  Subscriber subscriber;
  subscriber.receive("abcdef", 1);
  subscriber.receive_flagged("cd", 1);
  SUBCASE("from its start") { subscriber.receive_flagged("cdefg", 1); }
  SUBCASE("from its middle") { subscriber.receive_flagged("defg", 1); }
  SUBCASE("from where it broke") { subscriber.receive_flagged("efg", 1); }
  CHECK(subscriber.settled() == "abcdefg");
}

TEST_CASE("first deliveries: a reading that only equals an earlier one is new") {
  Subscriber subscriber;
  subscriber.receive("abcd", 1);
  subscriber.receive_flagged("c", 1);
  CHECK(subscriber.taken == "abcd");
  SUBCASE("when another follows") { subscriber.receive_flagged("e", 2); }
  SUBCASE("when the run ends") { subscriber.receive("e", 2); }
  SUBCASE("when nothing follows") {
    CHECK(subscriber.settled() == "abcdc");
    subscriber.receive("e", 2);
  }
  CHECK(subscriber.taken == "abcdce");
}

TEST_CASE("first deliveries: of equal readings under new ids, only one is taken for a repeat") {
  Subscriber subscriber;
  subscriber.receive("xaaa", 1);
  subscriber.receive_flagged("aaa", 1);
  CHECK(subscriber.settled() == "xaaaaa");
}

TEST_CASE("first deliveries: ids that only skip make no repeats of readings that often recur") {
  Subscriber subscriber;
  subscriber.receive("abab", 1);
  subscriber.receive_flagged("ab", 7);
  subscriber.receive("c", 9);
  subscriber.receive_flagged("c", 11);
  subscriber.receive("de", 12);
  subscriber.receive_flagged("de", 100);
  CHECK(subscriber.settled() == "abababccde");
}

TEST_CASE("first deliveries: an id from an earlier connection proves nothing") {
  Subscriber subscriber;
  subscriber.receive("ab", 1);
  subscriber.receive("ab", 1);
  subscriber.receive_flagged("a", 1);
  CHECK(subscriber.settled() == "ababa");
}

TEST_CASE("first deliveries: a message that was taken after a gap is still a repeat") {
  Subscriber subscriber;
  subscriber.receive("ab", 1);
  subscriber.lose_input();
  subscriber.receive("d", 4);
  SUBCASE("under its id") { subscriber.receive_flagged("cde", 3); }
  SUBCASE("under a new id") { subscriber.receive_flagged("bcde", 1); }
  CHECK(subscriber.settled() == "abdce");
}

TEST_CASE("first deliveries: repeats do not become new when the rest of their run is lost") {
  Subscriber subscriber;
  subscriber.receive("abcd", 1);
  subscriber.receive_flagged("b", 1);
  subscriber.lose_input();
  subscriber.receive("e", 1);
  CHECK(subscriber.settled() == "abcde");
}

TEST_CASE("first deliveries: near a gap an equal reading is new if it recurs or has a later id") {
  Subscriber subscriber;
  subscriber.receive("ababc", 1);
  subscriber.lose_input();
  subscriber.receive_flagged("c", 8);
  subscriber.receive_flagged("a", 2);
  CHECK(subscriber.settled() == "ababcca");
}

TEST_CASE("first deliveries: the hashes of format 1 are still recognised") {
  std::string block;
  ByteWriter out(block);
  out.u64(1);
  out.u64(stable_hash("a", stable_hash("t", 7)));
  Subscriber subscriber;
  subscriber.restore({store::Section::kRedelivery, std::string("\0b", 2), block});
  subscriber.receive_flagged("aa", 7);
  CHECK(subscriber.settled() == "a");
  CHECK(subscriber.repeats == 1);
}

// Each connection begins with the end of the last, and some messages that were lost on the way.
TEST_CASE("first deliveries: exact if the broker keeps its ids, or else if the readings differ") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    const bool keeps_ids = seed % 2 == 0;
    std::string sent;
    for (int i = 0; i < 120; ++i) {
      sent += static_cast<char>(keeps_ids ? below(2) : i);
    }
    Subscriber subscriber;
    int acknowledged = 0;
    int arrived = 0;
    int dispatched = 0;
    for (int connection = 0; connection < 8; ++connection) {
      const int first_id = keeps_ids ? acknowledged + 1 : 1;
      const int flagged = dispatched - acknowledged;
      arrived = dispatched + below(6);
      subscriber.receive_flagged(sent.substr(acknowledged, flagged), first_id);
      subscriber.receive(sent.substr(dispatched, arrived - dispatched), first_id + flagged);
      REQUIRE(subscriber.settled() == sent.substr(0, arrived));
      acknowledged += below(arrived - acknowledged + 1);
      dispatched = arrived + below(4);
    }
  }
}

}  // namespace
}  // namespace weir::input
