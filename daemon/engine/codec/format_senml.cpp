// SenML, RFC 8428, in JSON or CBOR: a record for each reading, with the base fields resolved.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>

#include "base/text.h"
#include "base/time_text.h"
#include "codec/formats.h"
#include "codec/growing.h"

namespace weir::codec {
namespace {

// The fields of one entry of a pack. The base fields stay for the entries after it.
struct SenmlEntry {
  struct Base {
    Value version, name, time, unit, value, sum;
  };
  struct Own {
    Value name, unit, value, string, truth, data, sum, time, update_time;
    // Given as null or NaN, which is no reading, where a label that is left out counts as 0.
    bool value_is_null = false;
    bool sum_is_null = false;
  };

  Base base;
  Own own;
  std::string_view mistyped;  // A label that spoils this entry alone.
};

struct SenmlLabel {
  std::string_view json;
  std::string_view cbor;
  Type type;  // kDouble stands for any number.
  Value* field;
};

// Fails if the rest of the pack cannot be trusted either.
Status read_labels(Value fields, bool is_cbor, SenmlEntry& entry) {
  using enum Type;
  SenmlEntry::Base& base = entry.base;
  SenmlEntry::Own& own = entry.own = {};
  const auto labels = std::to_array<SenmlLabel>({
      {"bver", "-1", kDouble, &base.version},
      {"bn", "-2", kText, &base.name},
      {"bt", "-3", kDouble, &base.time},
      {"bu", "-4", kText, &base.unit},
      {"bv", "-5", kDouble, &base.value},
      {"bs", "-6", kDouble, &base.sum},
      {"n", "0", kText, &own.name},
      {"u", "1", kText, &own.unit},
      {"v", "2", kDouble, &own.value},
      {"vs", "3", kText, &own.string},
      {"vb", "4", kBool, &own.truth},
      {"s", "5", kDouble, &own.sum},
      {"t", "6", kDouble, &own.time},
      {"ut", "7", kDouble, &own.update_time},
      {"vd", "8", kText, &own.data},
  });
  entry.mistyped = {};
  for (const auto& [name, value] : fields.as_map()) {
    const auto label = std::ranges::find_if(labels, [&, &sought = name](const SenmlLabel& known) {
      return known.json == sought || (is_cbor && known.cbor == sought);
    });
    if (label == labels.end()) {
      if (name.ends_with('_')) {
        return Error{"`" + printable(name) + "` must be understood"};
      }
    } else if (label->type == kDouble ? value.is_number() : value.is(label->type)) {
      *label->field = value;
    } else if (label->json.starts_with('b')) {
      return Error{fmt::format("`{}` has the wrong type", label->json)};
    } else if (!value.is_null()) {
      entry.mistyped = label->json;
    } else {
      own.value_is_null = own.value_is_null || label->json.starts_with('v');
      own.sum_is_null = own.sum_is_null || label->json == "s";
    }
  }
  return {};
}

// Null counts as 0, unless both are.
Value senml_sum(Value base, Value own) {
  std::int64_t sum = 0;
  if (base.is_null() || own.is_null()) {
    return base.is_null() ? own : base;
  }
  return base.is(Type::kInt) && own.is(Type::kInt) &&
                 !__builtin_add_overflow(base.as_int(), own.as_int(), &sum)
             ? Value::integer(sum)
             : Value::real(base.number() + own.number());
}

Value senml_value(const SenmlEntry& entry) {
  const SenmlEntry::Own& own = entry.own;
  if (!own.value.is_null()) {
    return senml_sum(entry.base.value, own.value);
  }
  for (const Value other : {own.string, own.truth, own.data}) {
    if (!other.is_null()) {
      return other;
    }
  }
  return own.value_is_null ? Value() : entry.base.value;
}

Value senml_time(const SenmlEntry& entry, Time arrival) {
  constexpr double kFirstAbsolute = 0x1p28;
  const Value sum = senml_sum(entry.base.time, entry.own.time);
  const Value seconds = sum.is_null() ? Value::integer(0) : sum;
  const std::optional<TimeReading> reading = read_time(seconds, {TimeUnit::kSeconds});
  if (!reading) {
    return {};
  }
  return Value::time(reading->time + (seconds.number() < kFirstAbsolute ? arrival : 0));
}

Result<Value> senml_record(const SenmlEntry& entry, Reading& reading) {
  constexpr std::size_t kLongestName = 255;
  const auto& [base, own, mistyped] = entry;
  if (!mistyped.empty()) {
    return Error{fmt::format("`{}` has the wrong type", mistyped)};
  }
  const auto text_of = [](Value text) { return text.is_null() ? "" : text.as_text(); };
  const auto given = [](Value value) { return value.is_null() ? Value::absent() : value; };
  const std::size_t length = text_of(base.name).size() + text_of(own.name).size();
  if (length == 0 || length > kLongestName) {
    return Error{length == 0 ? "it has no name" : "its name is longer than 255 bytes"};
  }
  const std::span<char> name = reading.arena.allocate<char>(length);
  std::ranges::copy(text_of(own.name), std::ranges::copy(text_of(base.name), name.begin()).out);
  const auto members = std::to_array<Member>({
      {"name", Value::text({name.data(), name.size()})},
      {"value", senml_value(entry)},
      {"unit", given(own.unit.is_null() ? base.unit : own.unit)},
      {"sum", own.sum_is_null ? Value::absent() : given(senml_sum(base.sum, own.sum))},
      {"time", senml_time(entry, reading.arrival)},
      {"update_time", given(own.update_time)},
  });
  return map_from(members, reading.arena);
}

// An entry with only base fields sets them for the entries after it. The last has none after it, so
// there a base value or sum that it brings can only be a reading.
bool is_senml_reading(const SenmlEntry& entry, const SenmlEntry::Base& before, bool is_last) {
  const auto& [base, own, mistyped] = entry;
  const bool has_base_number = !base.value.is_null() || !base.sum.is_null();
  const bool brings_number = base.value != before.value || base.sum != before.sum;
  return !mistyped.empty() ||
         !std::ranges::all_of(
             std::array{own.name, own.value, own.string, own.truth, own.data, own.sum},
             &Value::is_null) ||
         (has_base_number && !own.time.is_null()) || (is_last && brings_number);
}

}  // namespace

Read read_senml(std::string_view payload, Reading& reading) {
  constexpr double kSenmlVersion = 10;
  // A CBOR array or tag starts with a byte that no JSON does.
  const auto first = static_cast<std::uint8_t>(payload.empty() ? 0 : payload.front());
  const bool is_cbor = first >= 0x80 && first < 0xE0;
  Read pack = is_cbor ? read_cbor(payload, reading) : read_json(payload, reading);
  if (!pack) {
    return pack;
  }
  if (!pack->is(Type::kList)) {
    return Unreadable{Drop::kUnreadable, "invalid SenML: it is not a list"};
  }
  Growing<Value> records(reading.arena);
  SenmlEntry entry;
  std::size_t number = 0;
  for (const Value fields : pack->as_list()) {
    const auto flaw = [&, at = ++number](const Error& error) {
      return fmt::format("invalid SenML in entry {}: {}", at, error.message);
    };
    const SenmlEntry::Base before = entry.base;
    const Status labelled =
        fields.is(Type::kMap) ? read_labels(fields, is_cbor, entry) : Error{"it is no object"};
    if (!labelled ||
        (!entry.base.version.is_null() && entry.base.version.number() > kSenmlVersion)) {
      return Unreadable{Drop::kUnreadable,
                        flaw(labelled ? Error{"`bver` is above 10"} : labelled.error())};
    }
    if (!is_senml_reading(entry, before, number == pack->as_list().size())) {
      continue;
    }
    if (const Result<Value> record = senml_record(entry, reading)) {
      records.add(*record);
    } else {
      reading.remark(Drop::kUnreadable, flaw(record.error()));
    }
  }
  return Value::list(records.items());
}

}  // namespace weir::codec
