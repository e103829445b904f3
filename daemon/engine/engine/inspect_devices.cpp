// The devices of a site, a page at a time. One pass over the keys ranks them, and only those on the
// page are described, so the cost is near that of `stats` and nothing is kept between calls.
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "base/text.h"
#include "base/value_text.h"
#include "engine/device_query.h"
#include "engine/graph.h"
#include "engine/inspect.h"

namespace weir::engine {
namespace {

// The worst comes first. An alarm that somebody has taken on follows all that nobody has.
enum class Urgency : std::uint8_t {
  kCritical,
  kWarning,
  kInfo,
  kTakenCritical,
  kTakenWarning,
  kTakenInfo,
  kBlind,
  kPending,
  kNeverHeard,
  kUnacknowledged,
  kQuiet,
};

Urgency urgency_of(const steps::Alarm& alarm, bool blind) {
  const steps::Occurrence* occurrence = alarm.occurrence();
  if (alarm.raised()) {
    const Urgency info =
        occurrence->acknowledged || occurrence->shelved ? Urgency::kTakenInfo : Urgency::kInfo;
    return static_cast<Urgency>(static_cast<int>(info) -
                                static_cast<int>(occurrence->standing.severity));
  }
  if (blind || alarm.pending()) {
    return blind ? Urgency::kBlind : Urgency::kPending;
  }
  const bool lingers =
      occurrence != nullptr && (occurrence->awaits_acknowledgement() || occurrence->shelved);
  return lingers ? Urgency::kUnacknowledged : Urgency::kQuiet;
}

std::string id_of_values(std::span<const Value> values) {
  std::string id;
  for (const Value value : values) {
    append_key_id(id, value);
  }
  return id;
}

// Numbers count by their value, so freezer-2 comes before freezer-10.
bool precedes_naturally(std::string_view left, std::string_view right) {
  const auto is_numeral = [](char c) { return c >= '0' && c <= '9'; };
  const auto [in_left, in_right] = std::ranges::mismatch(left, right);
  const auto left_digits = std::find_if_not(in_left, left.end(), is_numeral) - in_left;
  const auto right_digits = std::find_if_not(in_right, right.end(), is_numeral) - in_right;
  return left_digits != right_digits ? left_digits < right_digits : left < right;
}

struct ListedAlert {
  const AlertHandle* handle = nullptr;
  absl::flat_hash_set<const Key*> watched;

  std::string blindness(Key& key) const {
    if (handle->pipeline().stopped()) {
      return handle->pipeline().paused() ? "its pipeline is paused" : "its pipeline is quarantined";
    }
    const Run run(handle->pipeline(), key);
    const Arena::Scope scope(run.arena());
    return handle->alarm(key).blindness(watched.contains(&key), run);
  }
};

struct ListedPipeline {
  Pipeline* pipeline = nullptr;
  bool reads_source = false;
  std::vector<ListedAlert> alerts;
};

// The pipelines that have the same key fields.
struct DeviceKind {
  std::span<const plan::Assignment> fields;
  std::vector<ListedPipeline> pipelines;
};

struct ListedDevice {
  const DeviceKind* kind = nullptr;
  std::span<const Value> key;
  std::string label;
  std::string group;
  std::optional<Duration> age;
  bool age_is_of_reading = false;
  Urgency urgency = Urgency::kQuiet;
  bool no_data = false;
  bool blind = false;

  bool raised() const { return urgency <= Urgency::kTakenInfo; }
  bool silent() const { return no_data || !age; }
};

struct DeviceCounts {
  std::int64_t devices = 0;
  std::int64_t raised = 0;
  std::int64_t silent = 0;
  std::int64_t blind = 0;

  void add(const ListedDevice& device) {
    ++devices;
    raised += device.raised() ? 1 : 0;
    silent += device.silent() ? 1 : 0;
    blind += device.blind ? 1 : 0;
  }
  void write(JsonWriter& json) const {
    json.key("devices").integer(devices);
    json.key("raised").integer(raised);
    json.key("silent").integer(silent);
    json.key("blind").integer(blind);
  }
};

ListedPipeline listed_pipeline(Graph& graph, Pipeline& pipeline) {
  ListedPipeline listed{
      .pipeline = &pipeline,
      .reads_source = std::ranges::count(pipeline.plan().inputs, plan::Input::Kind::kSource,
                                         &plan::Input::kind) > 0};
  for (const AlertHandle& handle : graph.board.handles()) {
    if (&handle.pipeline() == &pipeline && !handle.alert().internal) {
      ListedAlert alert{.handle = &handle};
      Watch{handle.alert().watch, handle.alert().watched_table}.visit(
          graph.world, [&](std::span<const Value> values) {
            alert.watched.insert(pipeline.find(id_of_values(values)));
            return true;
          });
      listed.alerts.push_back(std::move(alert));
    }
  }
  return listed;
}

std::vector<DeviceKind> device_kinds(Graph& graph) {
  std::vector<DeviceKind> kinds;
  for (const plan::Pipeline& plan : graph.plan->pipelines) {
    ListedPipeline listed = listed_pipeline(graph, *graph.find_pipeline(plan.name));
    if (plan.key.empty() && listed.alerts.empty()) {
      continue;
    }
    const auto found = std::ranges::find_if(kinds, [&](const DeviceKind& kind) {
      return std::ranges::equal(kind.fields, plan.key, {}, &plan::Assignment::name,
                                &plan::Assignment::name);
    });
    DeviceKind& kind = found != kinds.end() ? *found : kinds.emplace_back();
    kind.fields = plan.key;
    kind.pipelines.push_back(std::move(listed));
  }
  return kinds;
}

void take_in(ListedDevice& device, const ListedPipeline& listed, Key& key) {
  // A window gives results long after its last reading, so those count only for want of readings.
  if (const std::optional<Duration> age = age_of(*listed.pipeline, key)) {
    if (std::pair(!listed.reads_source, *age) <
        std::pair(!device.age_is_of_reading, device.age.value_or(kNever))) {
      device.age = age;
      device.age_is_of_reading = listed.reads_source;
    }
  }
  for (const ListedAlert& alert : listed.alerts) {
    const bool blind = !alert.blindness(key).empty();
    const steps::Alarm& alarm = alert.handle->alarm(key);
    device.blind = device.blind || blind;
    device.no_data = device.no_data || (alarm.raised() && alarm.occurrence()->standing.no_data);
    device.urgency = std::min(device.urgency, urgency_of(alarm, blind));
  }
}

void gather_devices(const DeviceKind& kind, std::string_view group_by,
                    std::vector<ListedDevice>& devices) {
  const auto grouped = static_cast<std::size_t>(
      std::ranges::find(kind.fields, group_by, &plan::Assignment::name) - kind.fields.begin());
  absl::flat_hash_map<std::string, std::size_t> places;
  for (const ListedPipeline& listed : kind.pipelines) {
    places.reserve(listed.pipeline->keys().size());
    for (Key& key : listed.pipeline->keys()) {
      const std::span<const Value> values = key.values.values();
      const auto [place, is_new] = places.try_emplace(id_of_values(values), devices.size());
      if (is_new) {
        devices.push_back({.kind = &kind,
                           .key = values,
                           .label = key_label(values),
                           .group = grouped < values.size() ? to_text(values[grouped]) : ""});
      }
      take_in(devices[place->second], listed, key);
    }
  }
}

bool is_wanted(const ListedDevice& device, DeviceQuery::Only only) {
  return only == DeviceQuery::Only::kAll ||
         (only == DeviceQuery::Only::kRaised && device.raised()) ||
         (only == DeviceQuery::Only::kSilent && device.silent()) ||
         (only == DeviceQuery::Only::kBlind && device.blind);
}

// The lowest comes first, and devices of the same rank go by name.
std::int64_t rank_of(const ListedDevice& device, DeviceQuery::Order order) {
  if (order == DeviceQuery::Order::kWorst) {
    return static_cast<std::int64_t>(device.age ? device.urgency
                                                : std::min(device.urgency, Urgency::kNeverHeard));
  }
  return order == DeviceQuery::Order::kAge ? -device.age.value_or(kNever) : 0;
}

void describe_device_alarms(const ListedDevice& device, JsonWriter& json) {
  constexpr std::size_t kMostAlarms = 8;
  struct Found {
    Urgency urgency;
    const ListedAlert* alert;
    Key* key;
  };
  std::vector<Found> found;
  const std::string id = id_of_values(device.key);
  json.key("pipelines").begin_list();
  for (const ListedPipeline& listed : device.kind->pipelines) {
    if (Key* key = listed.pipeline->find(id)) {
      json.text(listed.pipeline->plan().name);
      for (const ListedAlert& alert : listed.alerts) {
        const bool blind = !alert.blindness(*key).empty();
        found.push_back({urgency_of(alert.handle->alarm(*key), blind), &alert, key});
      }
    }
  }
  json.end_list();
  std::ranges::stable_sort(found, {}, &Found::urgency);
  const std::span<const Found> shown = std::span(found).first(std::min(found.size(), kMostAlarms));
  json.key("alarms").begin_list();
  for (const Found& each : shown) {
    const AlertHandle& handle = *each.alert->handle;
    json.begin_object();
    json.key("pipeline").text(handle.pipeline().plan().name);
    if (const std::string cause = each.alert->blindness(*each.key); !cause.empty()) {
      json.key("blind").text(cause);
    }
    Run run(handle.pipeline(), *each.key);
    const Arena::Scope scope(run.arena());
    handle.alarm(*each.key).describe(json, run);
    json.end_object();
  }
  json.end_list();
  json.key("more_alarms")
      .integer(std::ranges::count_if(std::span(found).subspan(shown.size()), [](const Found& each) {
        return each.urgency != Urgency::kQuiet;
      }));
}

void describe_device(const ListedDevice& device, JsonWriter& json) {
  json.begin_object();
  json.key("label").text(device.label);
  describe_key(device.kind->fields, device.key, json.key("key"));
  json.key("group").text(device.group);
  write_age(device.age, json);
  describe_device_alarms(device, json);
  json.end_object();
}

// Counts all the devices of each group that has one on the page.
void describe_groups(std::span<const ListedDevice> devices,
                     std::span<const ListedDevice* const> page, JsonWriter& json) {
  std::map<std::string_view, DeviceCounts> groups;
  for (const ListedDevice* device : page) {
    groups.try_emplace(device->group);
  }
  for (const ListedDevice& device : devices) {
    if (const auto group = groups.find(device.group); group != groups.end()) {
      group->second.add(device);
    }
  }
  json.begin_list();
  for (const auto& [name, counts] : groups) {
    json.begin_object();
    json.key("name").text(name);
    counts.write(json);
    json.end_object();
  }
  json.end_list();
}

// The fields of the keys that have several.
std::vector<std::string_view> grouping_fields(std::span<const DeviceKind> kinds) {
  std::vector<std::string_view> names;
  for (const DeviceKind& kind : kinds) {
    for (const plan::Assignment& field : kind.fields) {
      if (kind.fields.size() > 1 && std::ranges::count(names, field.name) == 0) {
        names.emplace_back(field.name);
      }
    }
  }
  return names;
}

}  // namespace

void Engine::list_devices(const DeviceQuery& query, JsonWriter& json, Duration later) const {
  const LookAhead ahead(graph_->world, later);
  const std::vector<DeviceKind> kinds = device_kinds(*graph_);
  const std::vector<std::string_view> fields = grouping_fields(kinds);
  const std::string group_by =
      query.group_by.value_or(std::string(fields.empty() ? "" : fields[0]));
  std::vector<ListedDevice> devices;
  for (const DeviceKind& kind : kinds) {
    gather_devices(kind, group_by, devices);
  }

  const std::string search = to_lower(query.search);
  DeviceCounts counts;
  std::vector<const ListedDevice*> matched;
  for (const ListedDevice& device : devices) {
    if ((!query.group || device.group == *query.group) &&
        (search.empty() || to_lower(device.label).find(search) != std::string::npos)) {
      counts.add(device);
      if (is_wanted(device, query.only)) {
        matched.push_back(&device);
      }
    }
  }
  const auto precedes = [&](const ListedDevice* left, const ListedDevice* right) {
    const auto order = rank_of(*left, query.order) <=> rank_of(*right, query.order);
    return order != 0 ? order < 0 : precedes_naturally(left->label, right->label);
  };
  const std::size_t skip = std::min(query.skip, matched.size());
  const std::span rest = std::span(matched).subspan(skip);
  const std::span page = rest.first(std::min(query.limit, rest.size()));
  std::ranges::nth_element(matched, matched.begin() + static_cast<std::ptrdiff_t>(skip), precedes);
  std::ranges::partial_sort(rest, rest.begin() + std::ssize(page), precedes);

  json.begin_object();
  json.key("counts").begin_object();
  counts.write(json);
  json.end_object();
  json.key("matched").integer(static_cast<std::int64_t>(matched.size()));
  json.key("fields").begin_list();
  for (const std::string_view field : fields) {
    json.text(field);
  }
  json.end_list();
  json.key("group_by").text(group_by);
  describe_groups(devices, page, json.key("groups"));
  json.key("devices").begin_list();
  for (const ListedDevice* device : page) {
    describe_device(*device, json);
  }
  json.end_list();
  json.end_object();
}

}  // namespace weir::engine
