#include <doctest/doctest.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "base/topic.h"
#include "mqtt/filters.h"
#include "mqtt/send_window.h"
#include "plan/endpoint.h"

namespace weir::mqtt {
namespace {

// Straight from the MQTT specification.
bool filter_matches(const std::string& filter, const std::string& topic) {
  if (topic.starts_with('$') && (filter.starts_with('+') || filter.starts_with('#'))) {
    return false;
  }
  const auto wanted = topic_levels(filter);
  const auto levels = topic_levels(topic);
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i] == "#") {
      return true;
    }
    if (i == levels.size() || (wanted[i] != "+" && wanted[i] != levels[i])) {
      return false;
    }
  }
  return wanted.size() == levels.size();
}

std::vector<std::string> all_short_topics() {
  std::vector<std::string> topics = {"a", "b", "$s", "z"};
  for (std::size_t i = 0; topic_levels(topics[i]).size() < 4; ++i) {
    for (const char* level : {"/a", "/", "/z"}) {
      topics.push_back(topics[i] + level);
    }
  }
  return topics;
}

Subscription random_subscription(std::mt19937& random) {
  const std::vector<std::string> first = {"a", "a", "b", "b", "$s", "+", "#"};
  const std::vector<std::string> later = {"/a", "/a", "/", "/", "/+", "/#"};
  std::string filter = first[random() % first.size()];
  for (auto more = random() % 3; more > 0 && !filter.ends_with('#'); --more) {
    filter += later[random() % later.size()];
  }
  return {filter, static_cast<int>(random() % 2)};
}

// The QoS of each filter that matches.
std::vector<int> deliveries(const std::vector<Subscription>& filters, const std::string& topic) {
  std::vector<int> found;
  for (const Subscription& subscription : filters) {
    if (filter_matches(subscription.filter, topic)) {
      found.push_back(subscription.qos);
    }
  }
  return found;
}

TEST_CASE("filters without overlap deliver each wanted topic once") {
  const std::vector<std::string> topics = all_short_topics();
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    CAPTURE(round);
    std::vector<Subscription> wanted(1 + (random() % 5));
    std::ranges::generate(wanted, [&] { return random_subscription(random); });
    const std::vector<Subscription> reduced = without_overlap(wanted);
    bool overlap = false;
    for (const std::string& topic : topics) {
      const std::vector<int> before = deliveries(wanted, topic);
      const std::vector<int> after = deliveries(reduced, topic);
      overlap = overlap || before.size() > 1;
      REQUIRE(after.size() <= 1);
      REQUIRE((before.empty() || (after.size() == 1 && after[0] >= std::ranges::max(before))));
    }
    if (!overlap) {
      CHECK(std::ranges::is_permutation(wanted, reduced));
    }
    CHECK(without_overlap(reduced) == reduced);
  }
}

TEST_CASE("overlapping filters are widened no more than they must be") {
  using Filters = std::vector<Subscription>;
  CHECK(without_overlap({{"a/+/c", 0}, {"a/b/+", 1}}) == Filters{{"a/+/+", 1}});
  CHECK(without_overlap({{"a/b/#"}, {"a/b"}, {"a/c"}}) == Filters{{"a/b/#"}, {"a/c"}});
  CHECK(without_overlap({{"$SYS/x"}, {"#"}}) == Filters{{"#"}, {"$SYS/x"}});
}

TEST_CASE("a URL gives its address, with the port spelled out") {
  CHECK(plan::Endpoint::parse("mqtt://host")->address() == "host:1883");
  CHECK(plan::Endpoint::parse("MQTTS://host/")->address() == "host:8883");
  CHECK(plan::Endpoint::parse("wss://host/a/b")->address() == "host:443");
  CHECK(plan::Endpoint::parse("wss://host/a/b")->path == "/a/b");
  CHECK(plan::Endpoint::parse("ws://[::1]:81")->address() == "[::1]:81");
  CHECK(plan::Endpoint::parse("mqtt://[::1]")->host == "::1");
  for (const char* url :
       {"mqtt", "http://host", "mqtt://", "mqtt://host:0", "mqtt://host:65536", "mqtt://host:1x",
        "mqtt://host/a", "mqtt://::1", "mqtt://me:hunter2@host", "mqtt://me:hunter2@host:1"}) {
    const Result<plan::Endpoint> endpoint = plan::Endpoint::parse(url);
    REQUIRE(!endpoint);
    CHECK(endpoint.error().message.find("hunter2") == std::string::npos);
  }
}

TEST_CASE("a message's wait for its answer begins when those before it have theirs") {
  SendWindow window;
  const Clock::time_point start;
  const Clock::time_point later = start + std::chrono::seconds(9);
  window.open(8);
  const SendWindow::Entry* first = window.admit({1, start});
  const SendWindow::Entry* second = window.admit({2, start});
  const SendWindow::Entry* third = window.admit({3, start});
  window.remove(second, later);
  CHECK(window.waits_since() == start);
  window.remove(first, later);
  CHECK(window.waits_since() == later);
  window.remove(third, later);
  CHECK(!window.waits_since());
}

TEST_CASE("after a loss the messages that were open go one at a time") {
  SendWindow window;
  CHECK(window.admit({}) == nullptr);
  window.open(2);
  CHECK(window.admit({1}) != nullptr);
  CHECK(window.admit({2}) != nullptr);
  CHECK(window.admit({3}) == nullptr);
  CHECK(window.drain().size() == 2);
  window.open(2);
  for (int i = 0; i < 2; ++i) {
    const SendWindow::Entry* alone = window.admit({});
    CHECK(window.admit({}) == nullptr);
    window.remove(alone, {});
  }
  CHECK(window.admit({}) != nullptr);
  CHECK(window.admit({}) != nullptr);
}

}  // namespace
}  // namespace weir::mqtt
