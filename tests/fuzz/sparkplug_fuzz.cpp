// Any run of messages is read or refused, and what the host saves restores to the same.
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "base/check.h"
#include "base/json_writer.h"
#include "codec/sparkplug_tracker.h"

namespace weir {
namespace {

std::map<std::string, std::string> saved_parts(codec::sparkplug::NodeTracker& host) {
  std::map<std::string, std::string> parts;
  host.save(true, [&](std::string_view part, std::optional<std::string_view> bytes) {
    parts[std::string(part)] = bytes.value_or("");
  });
  return parts;
}

// Each message is a byte for its topic, a byte for its length, and its payload.
void read_messages(std::string_view rest) {
  constexpr auto kTopics = std::to_array<std::string_view>(
      {"NBIRTH/n", "NDATA/n", "NDEATH/n", "DBIRTH/n/d", "DDATA/n/d", "DDEATH/n/d", "NDATA/m"});
  const plan::Source source{.keeps_historical = true};
  static JsonParser json(8);
  codec::sparkplug::NodeTracker host(kSecond);
  static_cast<void>(codec::sparkplug::NodeTracker(kSecond).restore("bn", rest));
  static_cast<void>(codec::sparkplug::NodeTracker(kSecond).restore("sn", rest));
  for (Time now = 0; rest.size() >= 2; now += kSecond) {
    const std::string_view topic = kTopics.at(static_cast<std::uint8_t>(rest[0]) % kTopics.size());
    const std::string payload(rest.substr(2, static_cast<std::uint8_t>(rest[1])));
    rest.remove_prefix(2 + payload.size());
    Arena arena;
    std::vector<Unreadable> remarks;
    codec::Reading reading{source, json, arena, now, remarks};
    const std::string full_topic = "spBv1.0/g/" + std::string(topic);
    if (const codec::Read records = host.read(full_topic, payload, now, reading)) {
      check(static_cast<bool>(json.parse(to_json(*records), arena)), "records print as bad JSON");
    }
    while (host.next_request() <= now) {
      check(host.take_request({now, now}).topic.starts_with("spBv1.0/g/NCMD/"),
            "a request has a bad topic");
    }
  }
  codec::sparkplug::NodeTracker again(kSecond);
  const auto parts = saved_parts(host);
  for (const auto& [part, bytes] : parts) {
    check(again.restore(part, bytes), "a saved part does not restore");
  }
  again.restored();
  check(saved_parts(again) == parts && again.next_request() == host.next_request(),
        "a restore changed the state");
}

}  // namespace
}  // namespace weir

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  weir::read_messages({reinterpret_cast<const char*>(data), size});
  return 0;
}
