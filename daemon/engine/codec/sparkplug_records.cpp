#include "codec/sparkplug_records.h"

#include <fmt/core.h>

#include <array>

#include "base/text.h"

namespace weir::codec::sparkplug {
namespace {

constexpr std::int32_t kGoodQuality = 192;
constexpr std::int32_t kLastGoodQuality = 255;
constexpr std::int32_t kStaleQuality = 500;
constexpr std::size_t kLongestMetricName = 512;

}  // namespace

Records::Records(std::string_view group, std::string_view node, const Payload& payload,
                 Reading& reading)
    : reading_(reading),
      group_(group),
      node_(node),
      metrics_(payload.metrics),
      time_(payload.timestamp ? time_of_millis(*payload.timestamp) : Value::time(reading.arrival)),
      records_(reading.arena) {}

void Records::add_birth(std::string_view device, Birth& birth) {
  device_ = device;
  event_ = "birth";
  declaring_ = &birth;
  add_all(metrics_, {.time = time_});
}

bool Records::add_data(std::string_view device, const Birth* birth) {
  device_ = device;
  event_ = "data";
  known_ = birth;
  add_all(metrics_, {.time = time_});
  return all_known_;
}

void Records::add_sign_of_life() {
  device_ = {};
  event_ = "data";
  add_record({}, {}, time_);
}

void Records::add_death(std::string_view device, const Birth* birth, Value time) {
  device_ = device;
  event_ = "death";
  const std::size_t before = records_.items().size();
  if (birth != nullptr) {
    for (const auto& [name, declared] : birth->metrics()) {
      if (declared.type != kTemplateType && name != kBdSeq) {
        add_record({.name = name, .quality = kStaleQuality, .unit = declared.unit}, {}, time);
      }
    }
  }
  if (records_.items().size() == before) {
    add_record({.quality = kStaleQuality}, {}, time);
  }
}

void Records::add_all(std::span<const Metric> metrics, const Parent& parent) {
  for (const Metric& metric : metrics) {
    add(metric, parent);
  }
}

void Records::add(Metric metric, const Parent& parent) {
  if (parent.name.size() + metric.name.size() > kLongestMetricName) {
    lose(metric.name, "its name is longer than 512 bytes");
    return;
  }
  if (!parent.name.empty() && !metric.name.empty()) {
    metric.name = reading_.arena.copy(fmt::format("{}/{}", parent.name, metric.name));
  }
  if (const auto* known = known_ != nullptr ? known_->find(metric.name, metric.alias) : nullptr) {
    metric.name = known->first;
    metric.type = metric.type == kUnknownType ? known->second.type : metric.type;
    metric.unit = metric.unit.empty() ? known->second.unit : metric.unit;
  } else {
    all_known_ = false;
  }
  if (metric.name.empty()) {
    lose(metric.alias ? fmt::format("alias {}", *metric.alias) : "", "no birth has named it");
    return;
  }
  if (declaring_ != nullptr) {
    declaring_->declare(metric.name, {metric.type, metric.alias, std::string(metric.unit)});
  }
  metric.is_historical = metric.is_historical || parent.is_historical;
  const Value time = metric.timestamp ? time_of_millis(*metric.timestamp) : parent.time;
  if (metric.value.field != Wire::Field::kTemplate) {
    add_value(metric, time);
    return;
  }
  const auto members = parse_template(metric.value.bytes, reading_.arena);
  if (members && parent.depth < reading_.json.max_depth()) {
    add_all(*members, {metric.name, time, metric.is_historical, parent.depth + 1});
  } else {
    lose(metric.name, members ? "its templates are nested too deeply" : members.error().message);
  }
}

void Records::add_value(const Metric& metric, Value time) {
  if (metric.name == kBdSeq) {
    return;
  }
  if (metric.is_historical && !reading_.source.keeps_historical) {
    reading_.remark(Drop::kHistorical, "stored values are left out, unless `historical` is `keep`");
    return;
  }
  const Result<Value> value = typed_value(metric.value, metric.type, reading_.arena);
  if (!value) {
    all_known_ = false;
    lose(metric.name, value.error().message);
    return;
  }
  const std::int32_t quality = metric.quality.value_or(kGoodQuality);
  add_record(metric, quality >= kGoodQuality && quality <= kLastGoodQuality ? *value : Value(),
             time);
}

void Records::add_record(const Metric& metric, Value value, Value time) {
  const auto text_or = [](std::string_view text, Value other) {
    return text.empty() ? other : Value::text(text);
  };
  const auto fields = std::to_array<Member>({
      {"group", Value::text(group_)},
      {"node", Value::text(node_)},
      {"device", text_or(device_, {})},
      {"metric", text_or(metric.name, {})},
      {"value", value},
      {"unit", text_or(metric.unit, Value::absent())},
      {"time", time},
      {"event", Value::text(event_)},
      {"online", Value::boolean(event_ != "death")},
      {"quality", Value::integer(metric.quality.value_or(kGoodQuality))},
      {"historical", Value::boolean(metric.is_historical)},
  });
  const std::span<Member> kept = reading_.arena.allocate<Member>(fields.size());
  const auto end = std::ranges::copy_if(fields, kept.begin(), [](const Member& field) {
                     return !field.value.is_absent();
                   }).out;
  records_.add(Value::map({kept.begin(), end}));
}

void Records::lose(std::string_view metric, std::string_view cause) {
  reading_.remark(Drop::kUnreadable,
                  fmt::format("Sparkplug metric `{}`: {}", printable(metric), cause));
}

}  // namespace weir::codec::sparkplug
