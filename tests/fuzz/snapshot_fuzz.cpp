// The input is a list of patches to a real snapshot. Patching the database must give a sound state
// or none. Patching the rows, behind the checksums, must leave a machine that still runs.
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/check.h"
#include "input/machine.h"
#include "world/world.h"

namespace weir {
namespace {

constexpr const char* kDatabase = "/state/state.db";
constexpr const char* kYaml = R"(
sources:
  live: {topic: "in/{device}", dedupe: t}
  timed: {topic: "in/{device}", time: t}
pipelines:
  windows:
    from: timed
    delay: 5s
    steps:
      - aggregate:
          window: {size: 30s, every: 10s}
          lateness: 20s
          fields: {mean: avg(v), top: max(v), newest: last(s), spread: stddev(v)}
      - alert: {when: mean > 3, for: 15s, missing: 1m}
    to: "windows/{device}"
  memory:
    from: live
    steps:
      - set:
          before: prev(s, 2)
          sum: total(v)
          smooth: ewma(v, 1m)
          speed: rate(v)
      - throttle: 20s
    to: {topic: "memory/{device}", expire: 1h}
  trends:
    from: live
    steps:
      - join: {with: timed, within: 10s, unmatched: keep}
      - pattern:
          match: low up+ no(low, 40s)
          define: {low: v < 4, up: v > max(low.v)}
          within: 5m
          fields: {first: low.s, all: collect(up.v)}
    to: "trends/{device}"
)";

struct Silence final : host::Log {
  void log(host::Severity /*severity*/, std::string_view /*line*/) override {}
};

std::string reading(Time wall, int value) {
  return R"({"s":"text","v":)" + std::to_string(value) + R"(,"t":)" +
         std::to_string(wall / kSecond) + "}";
}

// With keys in every state, and outputs that no broker took.
std::string make_database() {
  test::World world;
  world.broker().judge = [](const auto&) { return mqtt::Delivery::kRetry; };
  check(static_cast<bool>(world.start(kYaml)), "it starts");
  for (int count = 0; count < 12; ++count) {
    world.run_for(4 * kSecond);
    world.broker().publish(count % 2 == 0 ? "in/a" : "in/b", reading(world.wall(), count));
  }
  check(static_cast<bool>(world.stop()), "it stops");
  return world.disk().contents()[kDatabase];
}

std::optional<store::Snapshot> load(const std::string& database) {
  test::Disk disk;
  disk.put(kDatabase, database);
  auto loaded = store::load_snapshot(disk, test::World::kFolder, store::Access::kOwner);
  return loaded ? std::move(loaded->snapshot) : std::nullopt;
}

std::string patched(std::string bytes, std::string_view patches) {
  for (ByteReader reader(patches); !reader.at_end();) {
    const std::size_t at = reader.u16() % bytes.size();
    bytes[at] = static_cast<char>(bytes[at] ^ reader.u8());
  }
  return bytes;
}

// Returns whether it was restored without complaint.
bool carry_on(const store::Snapshot& snapshot) {
  Silence silence;
  input::Machine machine(test::plan_from(kYaml), "", silence);
  const bool sound = machine.restore(snapshot);
  Stamp now = machine.started() ? machine.now() : Stamp{test::World::kDawn, test::World::kDawn};
  const auto apply = [&](Duration later, const input::Input& input) {
    now = {now.steady + later, now.wall + later};
    std::string body;
    input::encode_input(input, body);
    machine.apply({machine.position(), now, body});
  };
  apply(0, input::DoubtInput{});
  apply(kSecond, input::MessageInput{"default", "in/a", reading(now.wall, 7), false, true, 1});
  apply(kMinute, input::ReloadInput{test::plan_from(kYaml)->expanded});
  apply(kHour, input::TickInput{});
  if (machine.started()) {
    machine.save(true);
  }
  return sound;
}

void fuzz(bool in_database, std::string_view patches) {
  static const std::string database = make_database();
  static const std::string chunk = load(database)->rows.chunk(0);
  if (in_database) {
    const std::optional<store::Snapshot> snapshot = load(patched(database, patches));
    check(!snapshot || carry_on(*snapshot), "damage got past the checksums");
    return;
  }
  const std::string bytes = patched(chunk, patches);
  store::Snapshot snapshot{.position = 100};
  for (const store::Row& row : store::parse_chunk(bytes).value_or(std::vector<store::Row>())) {
    snapshot.rows.add(row);
  }
  carry_on(snapshot);
}

}  // namespace
}  // namespace weir

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (!bytes.empty()) {
    weir::fuzz(bytes.front() % 4 == 0, bytes.substr(1));
  }
  return 0;
}
