#include <doctest/doctest.h>

#include <random>
#include <string>
#include <vector>

#include "base/hash.h"
#include "config/loading.h"
#include "failover/election.h"
#include "failover/input_matcher.h"
#include "failover/manifest.h"

namespace weir::failover {
namespace {

constexpr const char* kFile = R"(
brokers: {main: {url: "mqtt://one"}, cloud: {url: "mqtt://far"}}
failover: {topic: pair, node: a}
sources:
  s: {topic: "in/{device}"}
pipelines:
  p: {from: s, to: out/p}
  q: {from: s, steps: [where: v > 1], to: out/q}
)";

std::string after_edit(std::string_view from, std::string_view to) {
  return differences(manifest_of(*config::valid(config::replaced(kFile, from, to))),
                     manifest_of(*config::valid(kFile)));
}

TEST_CASE("`failover` is checked") {
  const plan::Failover read = config::valid(kFile)->failover.value_or(plan::Failover());
  CHECK((read == plan::Failover{"pair", "main", "a", 3 * kSecond}));
  config::refused("§failover: {node: a}", "topic");
  config::refused("failover: {topic: §a/+}", "+");
  config::refused("failover: {topic: a, broker: §other}", "unknown broker");
  config::refused("failover: {topic: a, §timeout: 100ms}", "500ms");
}

TEST_CASE("a table's rows have the hash that release 0.1.0 gives them") {
  const Manifest manifest = manifest_of(*config::valid(
      std::string(kFile) +
      R"(tables: {t: {key: k, rows: [{k: 'a "b", c', on: true, high: -1.5, big: 1E3, no: null}]}})"));
  const std::string_view line =
      R"(  "t": {"key": "k", "rows": [{"k": "a \"b\", c", "on": "true", "high": -1.5, )"
      R"("big": "1E3", "no": null}]})";
  CHECK(manifest.parts.at("tables.t") == stable_hash(line, 0));
}

TEST_CASE("a difference between two nodes is named, and what is a node's own is none") {
  CHECK(after_edit("v > 1", "v > 2") == "pipelines.q differs");
  CHECK(after_edit("  p: ", "  r: ") == "pipelines.p is missing, pipelines.r is extra");
  CHECK(after_edit("node: a", "timeout: 4s") == "failover.timeout differs");
  CHECK(after_edit("sources:", "limits: {depth: 9}\nsources:") == "limits.depth is extra");
  CHECK(after_edit("far\"", "far\", client_id: x") == "brokers.cloud differs");
  CHECK(after_edit("  p: {from: s, to: out/p}\n  q: {from: s, steps: [where: v > 1], to: out/q}",
                   "  q: {from: s, steps: [where: v > 1], to: out/q}\n  p: {from: s, to: out/p}") ==
        "the order of the sources and pipelines differs");

  CHECK(after_edit("node: a", "node: b").empty());
  CHECK(after_edit("mqtt://one\"", "mqtt://two\", username: u, rate: 5").empty());
  CHECK(after_edit("sources:", "state: {journal: false}\nsources:").empty());
  CHECK(differences({.format = 2}, {.format = 1}).empty());
  CHECK(differences({.format = 1}, {.format = 2}).find("newer release") != std::string::npos);
}

TEST_CASE("a beat cut short is refused, and one from a later release is read") {
  const std::string bytes = encode_beat(
      {.name = "a\x1b", .lead = {.manifest = {1, {{"part", 7}}}}, .follow = {.applied = 9}});
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    CHECK(!decode_beat(bytes.substr(0, size)));
  }
  const Beat read = decode_beat(bytes + "more").value_or(Beat());
  CHECK(read.name == "a\\x1b");
  CHECK(read.lead.manifest.parts.at("part") == 7);
  CHECK(read.follow.applied == 9);
}

TEST_CASE("only a beat sent after the timeout claims the lead, and a lease runs from the sending") {
  Election election(1, 4, 10 * kSecond, 0);
  election.hear_own({.sent = 9 * kSecond}, kMinute);  // As after a freeze.
  CHECK(election.stance(kMinute) == Stance::kWilling);
  election.hear_own({.sent = kMinute}, kMinute);
  REQUIRE(election.stance(kMinute) == Stance::kClaiming);

  const Beat claim{.sent = kMinute, .stance = Stance::kClaiming, .term = 5};
  SUBCASE("unopposed") {
    election.hear_own(claim, kMinute + kSecond);
    CHECK(election.leads());
    CHECK(election.lease_end() == kMinute + (8 * kSecond));
  }
  SUBCASE("behind a leader's beat") {
    election.hear_other({.node = 2, .stance = Stance::kLeading, .term = 4}, {}, kMinute);
    election.hear_own(claim, kMinute);
    CHECK(!election.leads());
  }
  SUBCASE("heard too late") {
    election.hear_own(claim, kMinute + (8 * kSecond));
    CHECK(!election.leads());
  }
}

// The broker's messages are few and alike. The standby has heard some, and the journal has brought
// some; with what the takeover adds and what arrives later, the state must have each once, in
// order.
TEST_CASE("a takeover completes the input, wherever the two nodes had got to") {
  for (unsigned seed = 1; seed <= 500; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const std::size_t count = 40;
    const std::size_t marked = random() % count;
    const std::size_t heard = marked + (random() % (count - marked + 1));
    const std::size_t journalled = marked + (random() % (count - marked + 1));
    const std::size_t snapshot = random() % (marked + 1);
    const std::size_t subscribed = random() % (marked + 1);
    std::string sent;
    while (sent.size() < count) {
      sent += static_cast<char>('a' + (random() % 3));
    }
    const auto message = [&](std::size_t index) {
      return mqtt::Incoming{"t", std::string_view(sent).substr(index, 1)};
    };

    InputMatcher matcher(seed, 100);
    const std::uint64_t mark = matcher.make_mark();
    for (std::size_t index = subscribed; index <= heard; ++index) {
      if (index == marked) {
        matcher.hear_mark(mark);
      }
      if (index < heard) {
        matcher.keep(message(index), 0);
      }
    }
    matcher.rebase();
    for (std::size_t index = snapshot; index < journalled; ++index) {
      matcher.applied(index, "t", message(index).payload);
    }
    matcher.settle({mark, marked});
    CHECK(matcher.is_whole());

    std::string state = sent.substr(0, journalled);
    for (const InputMatcher::Heard& each : matcher.take_over()) {
      state += each.payload;
    }
    for (std::size_t index = heard; index < count; ++index) {
      state += matcher.admit(message(index)) ? message(index).payload : "";
    }
    CHECK(state == sent);
  }
}

TEST_CASE("a message that never reaches the new leader is owed only until its next mark") {
  InputMatcher matcher(1, 100);
  const std::uint64_t before = matcher.make_mark();
  matcher.applied(0, "door", "open");
  CHECK(matcher.take_over().empty());
  matcher.hear_mark(before);
  CHECK(matcher.awaits_applied());
  matcher.hear_mark(matcher.make_mark());
  CHECK(matcher.admit({"door", "open"}));
}

TEST_CASE("a matcher that is far ahead of the leader waits for it, and never for ever") {
  InputMatcher matcher(1, 100);
  const std::string payload(InputMatcher::kHeardBytes * 2 / 5, 'x');
  const std::uint64_t mark = matcher.make_mark();
  matcher.set_in_step(true);
  matcher.keep({"t", payload}, 0);
  matcher.hear_mark(mark);
  CHECK(matcher.wants_more());
  matcher.keep({"t", payload}, 0);
  matcher.applied(0, "t", payload);
  CHECK(!matcher.wants_more());
  SUBCASE("a mark makes room") { matcher.settle({mark, 1}); }
  SUBCASE("the leader catches up") { matcher.applied(1, "t", payload); }
  SUBCASE("the stream breaks") { matcher.set_in_step(false); }
  CHECK(matcher.wants_more());
  CHECK(matcher.is_whole());
}

TEST_CASE("a matcher that overflows says so, until a later mark") {
  InputMatcher matcher(1, 100);
  const std::string payload(InputMatcher::kHeardBytes / 2, 'x');
  matcher.keep({"t", payload}, 0);
  CHECK(matcher.is_whole());
  matcher.keep({"t", payload}, 0);
  CHECK(!matcher.is_whole());
  const std::uint64_t mark = matcher.make_mark();
  matcher.hear_mark(mark);
  matcher.settle({mark, 0});
  CHECK(matcher.is_whole());
  CHECK(matcher.take_over().empty());
}

}  // namespace
}  // namespace weir::failover
