// A delivery loop on a simulated clock, with a sink whose far side the test plays.
#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <deque>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "base/hash.h"
#include "delivery/loop.h"

namespace weir::delivery {

using Payloads = std::vector<std::string>;

class Rig : private Sink, private DeliveryLoop::Owner {
 public:
  struct Message {
    std::string topic;
    std::string payload;
    std::uint64_t token = 0;
  };

  static constexpr Duration kRoundTrip = 10 * kMillisecond;
  static constexpr Duration kReconnection = 100 * kMillisecond;

  // A sink that is not `in_order` behaves as a broker does, and the other as a plugin.
  explicit Rig(bool in_order = false) : loop(outbox, "s", in_order, *this), in_order_(in_order) {}

  // A payload that begins with `!` is a notice, and each topic has one alarm.
  void add(const std::string& topic, const std::string& payload, bool retain = false) {
    add_to(outbox, next_++, topic, payload, retain);
  }

  static void add_to(store::Outbox& box, store::Position position, const std::string& topic,
                     const std::string& payload, bool retain = false) {
    box.add({.ticket = {position},
             .sink = "s",
             .topic = topic,
             .payload = payload,
             .retain = retain,
             .notice = payload.starts_with('!'),
             .made = 0,
             .alarm = stable_hash(topic)});
  }

  // Pumps only when the loop asks for it or an answer comes, so a missed wake-up shows.
  void run_for(Duration length) {
    const Time end = time + length;
    for (int turns = 0; turns < 100'000; ++turns) {
      const Time again = loop.pump(*this);
      if (!on_the_way_.empty() && !stalls) {
        time += kRoundTrip;
        answer_all();
      } else if (again > end) {
        time = std::max(time, end);
        return;
      } else {
        time = std::max(time, again);
      }
    }
    FAIL("the loop does not come to rest");
  }

  std::ptrdiff_t tries(const std::string& payload) const {
    return std::ranges::count(tried, payload);
  }
  store::Outbox::Counts counts() const { return outbox.counts("s"); }

  std::function<Verdict(const Message&)> judge = [](const Message&) { return Verdict::kTaken; };
  Duration retry_after = 0;
  bool stalls = false;

  Time time = 0;
  Payloads tried;
  Payloads taken;
  std::vector<store::DeliveryMark> marks;
  std::vector<std::string> log;
  store::Outbox outbox;
  DeliveryLoop loop;

 private:
  static constexpr std::size_t kWindow = 8;

  Time room_at(Time /*now*/) const override { return connected_at_; }

  bool offer(const store::Output& output, std::uint64_t token, Time /*now*/) override {
    if (on_the_way_.size() >= (singly_ > 0 ? 1 : kWindow)) {
      return false;
    }
    on_the_way_.push_back({std::string(output.topic), std::string(output.payload), token});
    return true;
  }

  // A hang-up is put down only to a lone message, as mqtt::Connection does.
  void answer_all() {
    const std::deque<Message> messages = std::exchange(on_the_way_, {});
    std::optional<Verdict> for_the_rest;
    for (const Message& message : messages) {
      if (for_the_rest) {
        loop.answer(message.token, {*for_the_rest});
        continue;
      }
      Verdict verdict = judge(message);
      tried.push_back(message.payload);
      singly_ -= singly_ > 0 ? 1 : 0;
      if (verdict == Verdict::kTaken || verdict == Verdict::kWritten) {
        taken.push_back(message.payload);
      } else if (in_order_) {
        for_the_rest = Verdict::kUntried;
      } else if (verdict == Verdict::kHungUp || verdict == Verdict::kFailed) {
        for_the_rest = Verdict::kFailed;
        verdict = &message == &messages.back() ? verdict : Verdict::kFailed;
        singly_ = messages.size();
        connected_at_ = time + kReconnection;
      }
      loop.answer(message.token, {verdict, "no", verdict == Verdict::kTaken ? 0 : retry_after});
    }
  }

  Time now() const override { return time; }
  void secure(store::Position /*position*/) override {}
  void journal(const store::DeliveryMark& mark) override { marks.push_back(mark); }
  void on_trouble(std::string_view cause) override {
    log.push_back("waits: " + std::string(cause));
  }
  void on_dropped(std::string_view cause) override {
    log.push_back("drops: " + std::string(cause));
  }

  const bool in_order_;
  store::Position next_ = 0;
  std::deque<Message> on_the_way_;
  std::size_t singly_ = 0;
  Time connected_at_ = 0;
};

}  // namespace weir::delivery
