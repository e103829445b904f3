#include <map>

#include "delivery/rig.h"

namespace weir::delivery {
namespace {

// Answers so to every payload that holds "bad", and takes the rest.
auto refusing_bad(Verdict verdict) {
  return [verdict](const Rig::Message& message) {
    return message.payload.find("bad") != std::string::npos ? verdict : Verdict::kTaken;
  };
}

auto refusing_all(Verdict verdict) {
  return [verdict](const Rig::Message& /*message*/) { return verdict; };
}

TEST_CASE("a far side that refuses everything loses nothing, and is not hammered") {
  for (const Verdict verdict :
       {Verdict::kFailed, Verdict::kBusy, Verdict::kDeclined, Verdict::kHungUp}) {
    for (const bool in_order : {false, true}) {
      CAPTURE(static_cast<int>(verdict));
      Rig rig(in_order);
      rig.judge = refusing_all(verdict);
      const Payloads all = {"!a1", "!b1", "!a2", "!c1"};
      for (const std::string& payload : all) {
        rig.add(payload.substr(1, 1), payload);
      }
      rig.run_for(10 * kMinute);
      CHECK(rig.tried.size() < 70);
      CHECK(rig.loop.trouble().failure == "no");
      CHECK(rig.log == Payloads{"waits: no"});

      rig.judge = refusing_all(Verdict::kTaken);
      rig.run_for(kMinute);
      CHECK(std::ranges::is_permutation(rig.taken, all));
      CHECK(rig.taken.front() == "!a1");
      CHECK(rig.log.back() == "waits: ");
    }
  }
}

TEST_CASE("a passing refusal of one topic is never blamed, and repeats nothing else") {
  Rig rig;
  rig.judge = refusing_bad(Verdict::kBusy);
  rig.add("a", "!bad");
  rig.add("a", "!behind");
  for (int count = 0; count < 100; ++count) {
    rig.add("b", std::to_string(count));
    rig.run_for(kSecond);
    REQUIRE(rig.taken.size() == count + 1);
  }
  CHECK(rig.tries("!bad") < 15);
  CHECK(rig.loop.trouble().failure.empty());
  CHECK(rig.loop.trouble().lanes_refused == 1);
  CHECK(rig.loop.trouble().refusal == "no");

  rig.judge = refusing_all(Verdict::kTaken);
  rig.run_for(30 * kSecond);
  CHECK(Payloads(rig.taken.begin() + 100, rig.taken.end()) == Payloads{"!bad", "!behind"});
  CHECK(rig.loop.trouble().lanes_refused == 0);
}

TEST_CASE("a notice that is always refused for a passing reason does not silence its alarm") {
  for (const bool in_order : {false, true}) {
    Rig rig(in_order);
    rig.judge = refusing_bad(Verdict::kBusy);
    rig.add("a", "!bad");
    rig.add("a", "!bad too");
    rig.add("a", "!cleared");
    rig.run_for(kMinute);
    CHECK(rig.taken.empty());
    rig.run_for(4 * kMinute);
    CHECK(rig.taken == Payloads{"!cleared"});
    rig.add("a", "!raised");
    rig.run_for(31 * kSecond);
    CHECK(rig.taken == Payloads{"!cleared", "!raised"});
    rig.run_for(10 * kMinute);
    CHECK(rig.tried.size() < 90);

    rig.judge = refusing_all(Verdict::kTaken);
    rig.run_for(kMinute);
    CHECK(Payloads(rig.taken.begin() + 2, rig.taken.end()).front() == "!bad");
    CHECK(rig.taken.back() == "!raised");
    CHECK(rig.counts().delivered == 4);
  }
}

TEST_CASE("a topic that is refused for long keeps its order when it is taken again") {
  for (Duration length = 3 * kMinute; length < 4 * kMinute; length += 7 * kSecond) {
    Rig rig;
    rig.judge = refusing_bad(Verdict::kBusy);
    rig.add("a", "!bad raise");
    rig.add("a", "!bad clear");
    rig.add("b", "!other");
    rig.run_for(length);
    rig.judge = refusing_all(Verdict::kTaken);
    rig.run_for(kMinute);
    CHECK(rig.taken == Payloads{"!other", "!bad raise", "!bad clear"});
  }
}

TEST_CASE("a declined message waits until another is taken, and is then dropped") {
  Rig rig(true);
  rig.judge = refusing_bad(Verdict::kDeclined);
  rig.add("a", "!bad");
  rig.run_for(kHour);
  CHECK(rig.counts().queued == 1);
  SUBCASE("another topic") { rig.add("b", "!good"); }
  SUBCASE("the same topic") { rig.add("a", "!good"); }
  rig.run_for(kSecond);
  CHECK(rig.taken == Payloads{"!good"});
  CHECK(rig.counts().refused == 1);
  CHECK(rig.counts().queued == 0);
  CHECK(rig.loop.trouble().last_drop == "no");
}

TEST_CASE("a setting that is mended just before a probe loses nothing, and ends on the truth") {
  for (std::size_t refusals = 1; refusals < 12; ++refusals) {
    CAPTURE(refusals);
    Rig rig(true);
    rig.judge = [&](const Rig::Message&) {
      return rig.tried.size() < refusals ? Verdict::kDeclined : Verdict::kTaken;
    };
    rig.add("a", "!raised");
    rig.add("a", "!cleared");
    rig.run_for(kMinute);
    CHECK(rig.counts().delivered == 2);
    CHECK(std::ranges::count(rig.taken, "!raised") == 1);
    CHECK(rig.taken.back() == "!cleared");
  }
}

TEST_CASE("a run of bad messages needs only one probe") {
  Rig rig(true);
  rig.judge = refusing_bad(Verdict::kDeclined);
  for (int count = 0; count < 10; ++count) {
    rig.add("a", "bad" + std::to_string(count));
  }
  rig.add("a", "good");
  rig.run_for(10 * kSecond);
  CHECK(rig.taken == Payloads{"good"});
  CHECK(rig.counts().refused == 10);
}

TEST_CASE("a new alarm does not wait for a crowd of bad ones to be tried") {
  for (const Verdict verdict : {Verdict::kBusy, Verdict::kDeclined, Verdict::kHungUp}) {
    Rig rig(verdict != Verdict::kHungUp);
    rig.judge = refusing_bad(verdict);
    for (int count = 0; count < 50; ++count) {
      rig.add(std::to_string(count), "!bad and long " + std::to_string(count));
    }
    rig.add("ok", "!good");
    rig.run_for(2 * kSecond);
    CHECK(rig.taken == Payloads{"!good"});
  }
}

TEST_CASE("a message over which the far side always hangs up is dropped") {
  Rig rig;
  rig.judge = refusing_bad(Verdict::kHungUp);
  std::size_t others = 10;
  SUBCASE("among others on its topic") { rig.add("a", "bad, and a bit longer"); }
  SUBCASE("after one other, if it is far larger") {
    rig.add("a", "bad" + std::string(100, '.'));
    others = 1;
  }
  for (std::size_t count = 0; count < others; ++count) {
    rig.add("a", "a good message " + std::to_string(count));
  }
  rig.run_for(20 * kSecond);
  CHECK(rig.taken.size() == others);
  CHECK(rig.counts().refused == 1);
}

TEST_CASE("a rate limit that is enforced by hanging up loses nothing") {
  for (Duration period = 50 * kMillisecond; period < 20 * kSecond; period += period / 8) {
    CAPTURE(period);
    Rig rig;
    Time next_free = 0;
    rig.judge = [&](const Rig::Message&) {
      const bool is_free = rig.time >= next_free;
      next_free = is_free ? rig.time + period : next_free;
      return is_free ? Verdict::kTaken : Verdict::kHungUp;
    };
    for (int count = 0; count < 30; ++count) {
      rig.add("result", std::to_string(count));
      if (count % 10 == 3) {
        rig.add("alarm/" + std::to_string(count), "!" + std::string(200, '.'));
      }
      rig.run_for(period / 3);
    }
    rig.run_for(kHour);
    CHECK(rig.counts().delivered == 33);
  }
}

TEST_CASE("a quota goes to the notices first") {
  Rig rig;
  std::map<Time, int> used;  // In each five minutes.
  rig.judge = [&](const Rig::Message&) {
    return ++used[rig.time / (5 * kMinute)] <= 10 ? Verdict::kTaken : Verdict::kBusy;
  };
  for (int count = 0; count < 50; ++count) {
    rig.add("alarm/" + std::to_string(count), "!" + std::to_string(count));
    rig.add("result/" + std::to_string(count), std::to_string(count));
  }
  rig.run_for(29 * kMinute);
  // A result may be the one that finds a quota renewed.
  CHECK(rig.taken.size() == 60);
  CHECK(std::ranges::count_if(rig.taken, [](const auto& each) { return each[0] == '!'; }) == 50);
}

TEST_CASE("a message that nobody confirms is no probe") {
  Rig rig;
  rig.judge = [](const Rig::Message& message) {
    return message.topic == "alarm" ? Verdict::kDeclined : Verdict::kWritten;
  };
  rig.add("alarm", "!raised");
  for (int count = 0; count < 100; ++count) {
    rig.add("result", "r");
    rig.run_for(100 * kMillisecond);
  }
  CHECK(rig.counts().delivered == 100);
  CHECK(rig.counts().queued == 1);
  CHECK(rig.tries("!raised") < 15);
}

TEST_CASE("a message that breaks a stated limit is dropped at once") {
  Rig rig;
  rig.judge = refusing_bad(Verdict::kImpossible);
  rig.add("a", "bad");
  rig.run_for(0);
  CHECK(rig.counts().refused == 1);
  CHECK(rig.log == Payloads{"drops: no"});
}

TEST_CASE("a retained result that was overtaken leaves its topic on the newest") {
  Rig rig;
  rig.judge = [&](const Rig::Message&) {
    return rig.tried.empty() ? Verdict::kBusy : Verdict::kTaken;
  };
  for (const char* payload : {"1", "2", "3"}) {
    rig.add("a", payload, true);
  }
  rig.run_for(kSecond);
  CHECK(rig.taken == Payloads{"2", "3", "1", "3"});
}

TEST_CASE("a retained correction that was overtaken does not hide the alarm's next notice") {
  Rig rig;
  rig.judge = [&](const Rig::Message&) {
    return rig.tried.empty() ? Verdict::kBusy : Verdict::kTaken;
  };
  // A correction belongs to no alarm, so the clear does not wait for its answer.
  store::Output notice{
      .sink = "s", .topic = "a", .payload = "raised", .retain = true, .notice = true, .made = 0};
  rig.outbox.add(notice);
  notice.ticket = {1};
  notice.payload = "cleared";
  notice.alarm = 7;
  rig.outbox.add(notice);
  rig.run_for(kSecond);
  CHECK(rig.taken == Payloads{"cleared", "raised", "cleared"});
}

TEST_CASE("a short outage of a plugin keeps the order of all its messages") {
  Rig rig(true);
  rig.judge = [&](const Rig::Message&) {
    return rig.tried.size() < 2 ? Verdict::kBusy : Verdict::kTaken;
  };
  const Payloads all = {"a1", "a2", "b1", "a3"};
  for (const std::string& payload : all) {
    rig.add(payload.substr(0, 1), payload);
  }
  rig.run_for(kSecond);
  CHECK(rig.taken == all);
}

TEST_CASE("nothing is sent during a pause that the far side asks for, until a restart") {
  Rig rig(true);
  rig.judge = refusing_bad(Verdict::kBusy);
  rig.retry_after = kHour;
  rig.add("a", "bad");
  rig.add("b", "!good");
  rig.run_for(kMinute);
  rig.add("c", "!later");
  rig.run_for(kMinute);
  CHECK(rig.tried == Payloads{"!good", "bad"});
  rig.loop.restart();
  rig.run_for(0);
  CHECK(rig.taken == Payloads{"!good", "!later"});
}

TEST_CASE("after a restart, only an answer shows that a sink works again") {
  Rig rig(true);
  rig.judge = [](const Rig::Message&) { return Verdict::kFailed; };
  rig.add("a", "1");
  rig.run_for(kSecond);
  rig.loop.restart();
  rig.run_for(kSecond);
  CHECK(rig.log == Payloads{"waits: no"});
  rig.judge = [](const Rig::Message&) { return Verdict::kTaken; };
  rig.loop.restart();
  rig.run_for(0);
  CHECK(rig.log == Payloads{"waits: no", "waits: "});
}

TEST_CASE("a sink that does not answer is reported") {
  Rig rig;
  rig.stalls = true;
  rig.add("a", "1");
  rig.run_for(DeliveryLoop::kAnswerTimeout);
  CHECK(rig.loop.trouble().failure == DeliveryLoop::kNoAnswer);
  rig.stalls = false;
  rig.run_for(0);
  CHECK(rig.loop.trouble().failure.empty());
}

}  // namespace
}  // namespace weir::delivery
