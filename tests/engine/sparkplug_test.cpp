// The harness restores the engine after every message, so each of these is also a restart.
#include <doctest/doctest.h>

#include <protozero/pbf_writer.hpp>
#include <random>

#include "codec/sparkplug_tracker.h"
#include "support/harness.h"

namespace weir::test {
namespace {

struct Sent {
  std::string name;
  std::optional<int> alias;
  std::uint32_t type = 0;
  std::int64_t value = 0;
  bool historical = false;
  std::string bytes;  // In place of the value.
};

std::string sparkplug_bytes(std::optional<int> seq, const std::vector<Sent>& metrics) {
  std::string bytes;
  protozero::pbf_writer payload(bytes);
  payload.add_uint64(1, kStart / kMillisecond);
  for (const Sent& sent : metrics) {
    protozero::pbf_writer metric(payload, 2);
    metric.add_string(1, sent.name);
    if (sent.alias) {
      metric.add_uint64(2, *sent.alias);
    }
    metric.add_uint32(4, sent.type);
    metric.add_bool(5, sent.historical);
    if (sent.bytes.empty()) {
      metric.add_uint32(10, static_cast<std::uint32_t>(sent.value));
    } else {
      metric.add_bytes(16, sent.bytes);
    }
  }
  if (seq) {
    payload.add_uint64(3, *seq);
  }
  return bytes;
}

class Plant : public Harness {
 public:
  explicit Plant(const std::string& settings = "", int restore_every = 1)
      : Harness("sources: {s: {topic: 'spBv1.0/#', format: sparkplug, " + settings +
                    "}}\npipelines: {p: {from: s, to: o}}",
                restore_every) {}

  // Returns what was published: each record's device, metric, value and event.
  std::string say(int second, const std::string& topic, std::optional<int> seq,
                  const std::vector<Sent>& metrics = {}) {
    send(second * kSecond, "spBv1.0/g/" + topic, sparkplug_bytes(seq, metrics));
    return heard();
  }
  std::string heard() {
    std::string text;
    for (const Published& out : take()) {
      text += out.topic != "o" ? "[" + out.topic + " at " + format_duration(out.at) + "]"
                               : "[" + out["device"] + " " + out["metric"] + " " + out["value"] +
                                     " " + out["event"] + "]";
    }
    return text;
  }
  void be_born(int second, int seq = 0, int session = 4) {
    say(second, "NBIRTH/n", seq, {{"bdSeq", {}, 4, session}, {"up", 1, 7, 9}});
    say(second, "DBIRTH/n/d", (seq + 1) % 256, {{"temp", 7, 2, 3}});
  }
  std::uint64_t drops(Drop reason) { return engine().stats().sources.front().drops[reason]; }
};

std::vector<Sent> will_of(int session) { return {{"bdSeq", {}, 4, session}}; }

TEST_CASE("an alias takes its name and type from the last birth") {
  Plant plant;
  CHECK(plant.say(0, "DDATA/n/d", 9, {{.alias = 7}, {"raw"}, {"typed", {}, 1, 255}}) ==
        "[d typed -1 data]");
  CHECK(plant.drops(Drop::kUnreadable) == 1);
  plant.be_born(1, 255);
  CHECK(plant.say(2, "DDATA/n/d", 1,
                  {{.alias = 7, .value = -18}, {.name = "temp", .value = 65'518}}) ==
        "[d temp -18 data][d temp -18 data]");
  plant.say(3, "DBIRTH/n/d", 2, {{"level", 7, 6, 0}});
  CHECK(plant.say(4, "DDATA/n/d", 3, {{.alias = 7, .value = 65'518}}) == "[d level 65518 data]");
  plant.say(5, "NBIRTH/n", 0);
  CHECK(plant.say(6, "DDATA/n/d", 1, {{.alias = 7}}).empty());
  CHECK(plant.say(7, "DCMD/n/d", {}, {{"temp", {}, 2, 1}}).empty());
  CHECK(plant.drops(Drop::kGap) == 0);
}

TEST_CASE("arrays are little-endian, and booleans are packed from the highest bit") {
  using namespace std::string_literals;
  Plant plant;
  CHECK(
      plant.say(0, "NBIRTH/n", 0,
                {{.name = "i", .type = 23, .bytes = "\xEE\xFF\x01\x02"},
                 {.name = "f", .type = 30, .bytes = "\x66\x66\xAA\x41"},
                 {.name = "b", .type = 32, .bytes = "\x03\0\0\0\xA0"s},
                 {.name = "s", .type = 33, .bytes = "a\0\0"s},
                 {.name = "cut", .type = 24, .bytes = "\x01"}}) ==
      R"([null i [-18,513] birth][null f [21.3] birth][null b [true,false,true] birth][null s ["a",""] birth])");
  CHECK(plant.drops(Drop::kUnreadable) == 1);
}

TEST_CASE("only its own will takes a node down, with its devices, and only once") {
  Plant plant;
  plant.be_born(0);
  CHECK(plant.say(1, "NDEATH/n", {}, will_of(3)).empty());
  CHECK(plant.drops(Drop::kLate) == 1);
  CHECK(plant.say(2, "NDEATH/n", {}, will_of(4)) == "[null up null death][d temp null death]");
  CHECK(plant.say(3, "NDEATH/n", {}, will_of(4)).empty());
  plant.be_born(4, 0, 5);
  CHECK(plant.say(5, "DDEATH/n/d", 2) == "[d temp null death]");
  CHECK(plant.say(6, "NDEATH/unknown", {}, will_of(1)) == "[null null null death]");
}

TEST_CASE("the will of another session is no death, also if the node has begun to count again") {
  Plant plant;
  plant.be_born(0, 0, 100);
  plant.be_born(1, 0, 0);
  CHECK(plant.say(2, "NDEATH/n", {}, will_of(100)).empty());
  CHECK(plant.say(2, "NDEATH/n", {}, will_of(1)).empty());
  CHECK(plant.drops(Drop::kLate) == 2);
}

TEST_CASE("a node that reconnected during an outage is asked for its births, and is online") {
  Plant plant;
  plant.set_connected(0, true);
  plant.be_born(0);
  plant.set_connected(kSecond, false);
  const std::string death = "[null up null death][d temp null death]";
  CHECK(plant.say(10, "NDEATH/n", {}, will_of(4)) == death);
  plant.set_connected(10 * kSecond, true);
  CHECK(plant.heard() == "[spBv1.0/g/NCMD/n at 10s]");
  CHECK(plant.say(11, "NBIRTH/n", 0, {{"bdSeq", {}, 4, 5}, {"up", 1, 7, 9}}) ==
        "[null up 9 birth]");
  CHECK(plant.say(12, "NDEATH/n", {}, will_of(4)).empty());
  plant.tick(kHour);
  CHECK(plant.heard().empty());
}

TEST_CASE("after an outage the nodes are asked in turn, whatever the broker had queued") {
  const auto after_outage = [](const std::string& settings) {
    Plant plant(settings);
    plant.say(0, "NBIRTH/a", 0, will_of(1));
    plant.say(0, "NBIRTH/b", 0, will_of(1));
    plant.say(0, "NBIRTH/c", 0, will_of(1));
    plant.set_connected(kSecond, false);
    plant.set_connected(10 * kSecond, true);
    std::string heard = plant.heard();
    heard += plant.say(10, "NDEATH/b", {}, will_of(1));
    plant.tick(kHour);
    heard += plant.heard();
    return heard + plant.say(3600, "NDEATH/new", {}, will_of(1));
  };
  const std::string death = "[null null null death]";
  CHECK(after_outage("") == "[spBv1.0/g/NCMD/a at 10s]" + death +
                                "[spBv1.0/g/NCMD/b at 10s][spBv1.0/g/NCMD/c at 10s20ms]" + death +
                                "[spBv1.0/g/NCMD/new at 1h]");
  CHECK(after_outage("rebirth: never") == death + death);
}

TEST_CASE("the death of a session whose birth may have been missed is believed") {
  Plant plant;
  plant.be_born(0, 0, 255);
  plant.set_connected(kSecond, false);
  CHECK(plant.say(2, "NDEATH/n", {}, will_of(254)).empty());
  CHECK(plant.say(3, "NDEATH/n", {}, will_of(0)) == "[null up null death][d temp null death]");
}

TEST_CASE("a dead node that passes on a device's data is alive") {
  Plant plant;
  plant.be_born(0);
  plant.say(1, "NDEATH/n", {}, will_of(4));
  const std::vector<Sent> data = {{.alias = 7, .value = 1}};
  CHECK(plant.say(2, "DDATA/n/d", 2, data) == "[null null null data][d temp 1 data]");
  CHECK(plant.say(3, "DDATA/n/d", 3, data) == "[d temp 1 data]");
}

TEST_CASE("historical values are left out unless asked for") {
  const std::vector<Sent> mixed = {{.alias = 7, .value = 99, .historical = true},
                                   {.alias = 7, .value = 1}};
  Plant live;
  live.be_born(0);
  CHECK(live.say(1, "DDATA/n/d", 2, mixed) == "[d temp 1 data]");
  CHECK(live.drops(Drop::kHistorical) == 1);
  Plant archive("historical: keep");
  archive.be_born(0);
  CHECK(archive.say(1, "DDATA/n/d", 2, mixed) == "[d temp 99 data][d temp 1 data]");
}

TEST_CASE("a gap is counted, and by default asks for nothing where there is no broker") {
  Plant plant;
  plant.be_born(0);
  plant.say(1, "NDATA/n", 5);
  plant.tick(kHour);
  CHECK(plant.heard().empty());
  CHECK(plant.drops(Drop::kGap) == 1);
}

TEST_CASE("a request waits for an overtaken message, and keeps to its rate") {
  Plant plant("rebirth: 1m");
  CHECK(plant.say(0, "NDATA/n", 7, {{.alias = 1}}) == "[spBv1.0/g/NCMD/n at 0s]");
  CHECK(plant.say(1, "NDATA/n", 8, {{.alias = 1}}).empty());
  plant.tick(10 * kMinute);
  CHECK(plant.heard() == "[spBv1.0/g/NCMD/n at 1m]");
  plant.be_born(600);
  plant.say(601, "NDATA/n", 3);
  plant.say(602, "NDATA/n", 2);
  CHECK(plant.say(700, "NDATA/n", 6).empty());
  CHECK(plant.engine().next_due() == 702 * kSecond);
  plant.tick(kHour);
  CHECK(plant.heard() == "[spBv1.0/g/NCMD/n at 11m42s]");
}

TEST_CASE("any sequence of messages gives the same after a restore") {
  const std::vector<std::string> topics = {"NBIRTH/a",  "NDATA/a",    "NDEATH/a", "DBIRTH/a/x",
                                           "DDATA/a/x", "DDEATH/a/x", "NDATA/b",  "DDATA/a/y"};
  std::mt19937 random(8);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  Plant plant("rebirth: 5s");
  std::size_t said = 0;
  for (int second = 0; second < 400; ++second) {
    said +=
        plant
            .say(second, topics[random() % topics.size()], below(4),
                 {{"bdSeq", {}, 4, below(2)}, {below(2) == 0 ? "m" : "", below(2), 1, below(256)}})
            .size();
  }
  CHECK(said > 1000);
}

TEST_CASE("beyond its limit, the node that has been silent longest is forgotten") {
  constexpr int kNodes = codec::sparkplug::NodeTracker::kMostNodes;
  Plant plant("", kNodes);
  plant.be_born(0);
  for (int node = 0; node < kNodes; ++node) {
    plant.say(1, "NDATA/" + std::to_string(node), 0);
  }
  CHECK(plant.engine().stats().sources.front().evicted == 1);
  CHECK(plant.say(2, "DDATA/n/d", 2, {{.alias = 7}}).empty());
}

TEST_CASE("births stay within their share of limits.memory") {
  Harness run("limits: {memory: 64KiB}\nsources: {s: {topic: 'spBv1.0/#', format: sparkplug}}", 7);
  for (int node = 0; node < 100; ++node) {
    run.send(node, "spBv1.0/g/NBIRTH/" + std::to_string(node),
             sparkplug_bytes(0, {{std::string(500, 'm'), 1, 7, 9}}));
  }
  CHECK(run.engine().stats().sources.front().evicted > 70);
  CHECK_FALSE(run.engine().stats().memory_is_tight);
}

}  // namespace
}  // namespace weir::test
