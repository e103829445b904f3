#include "explain/words.h"

#include <fmt/core.h>

#include <cmath>

#include "base/json_writer.h"
#include "base/time_text.h"
#include "base/value_text.h"

namespace weir::explain {
namespace {

void add_paths(Value map, const std::string& prefix, std::vector<Leaf>& leaves) {
  constexpr std::size_t kMostPaths = 256;
  for (const Member& member : members_of(map)) {
    if (leaves.size() < kMostPaths && !member.value.is_absent()) {
      const std::string path = prefix + std::string(member.name);
      leaves.push_back({path, member.value});
      add_paths(member.value, path + ".", leaves);
    }
  }
}

}  // namespace

std::span<const Value> items_of(Value list) {
  return list.is(Type::kList) ? list.as_list() : std::span<const Value>();
}

std::span<const Member> members_of(Value map) {
  return map.is(Type::kMap) ? map.as_map() : std::span<const Member>();
}

std::string text_in(Value object, std::string_view name) {
  const Value value = object.member(name);
  return value.is_null() ? "" : to_text(value);
}

std::string key_text(Value key) {
  std::string text;
  for (const Member& field : members_of(key)) {
    text += (&field == members_of(key).data() ? "" : "/") + to_text(field.value);
  }
  return text;
}

std::string count_text(double count, std::string_view noun) {
  return fmt::format("{:.0f} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string instant_text(Time time) {
  return format_time(floor_div(time, kMillisecond) * kMillisecond);
}

std::string length_text(Duration length) {
  const Duration grain = length >= 10 * kSecond ? kSecond : kMillisecond;
  return length < grain ? "0s" : format_duration(length - (length % grain));
}

std::string shortened(std::string text, std::size_t limit) {
  if (text.size() <= limit) {
    return text;
  }
  while (limit > 0 && (static_cast<unsigned char>(text[limit]) & 0xc0U) == 0x80U) {
    --limit;
  }
  text.resize(limit);
  return text + "...";
}

std::string value_text(Value value) {
  constexpr std::size_t kLongestValue = 240;
  if (value.is(Type::kMap)) {
    return "{" + shortened(fields_text(value.as_map()), kLongestValue) + "}";
  }
  if (value.is(Type::kList)) {
    std::string items;
    for (const Value item : value.as_list()) {
      if (items.size() <= kLongestValue) {
        items += (items.empty() ? "" : ", ") + value_text(item);
      }
    }
    return "[" + shortened(std::move(items), kLongestValue) + "]";
  }
  if (value.is(Type::kDouble) && std::abs(value.as_double()) < 1e5) {
    return fmt::format("{:.6g}", value.as_double());
  }
  return value.is(Type::kTime) ? instant_text(value.as_time())
                               : shortened(to_json(value), kLongestValue);
}

std::string fields_text(std::span<const Member> fields) {
  constexpr std::size_t kLongestList = 600;
  std::string text;
  for (const Member& field : fields) {
    if (text.size() <= kLongestList) {
      text +=
          fmt::format("{}{} = {}", text.empty() ? "" : ", ", field.name, value_text(field.value));
    }
  }
  return shortened(std::move(text), kLongestList);
}

std::vector<Leaf> paths_of(Value map) {
  std::vector<Leaf> leaves;
  add_paths(map, "", leaves);
  return leaves;
}

}  // namespace weir::explain
