#include "codec/each.h"

#include <algorithm>
#include <initializer_list>
#include <string>
#include <variant>

#include "base/map_builder.h"

namespace weir::codec {
namespace {

using PathView = std::span<const plan::Path::value_type>;

// Roughly the bytes that these take in memory.
constexpr std::uint64_t kRecordWeight = 96;
constexpr std::uint64_t kValueWeight = 16;

std::uint64_t weight_of(Value value) {
  std::uint64_t weight = kValueWeight;
  if (value.is(Type::kText)) {
    weight += value.as_text().size();
  } else if (value.is(Type::kList)) {
    for (const Value item : value.as_list()) {
      weight += weight_of(item);
    }
  } else if (value.is(Type::kMap)) {
    for (const Member& member : value.as_map()) {
      weight += kValueWeight + member.name.size() + weight_of(member.value);
    }
  }
  return weight;
}

Value small_map(std::initializer_list<Member> members, Arena& arena) {
  const std::span<Member> copy = arena.allocate<Member>(members.size());
  std::ranges::copy(members, copy.begin());
  return Value::map(copy);
}

// The element's own fields, over those around it.
Value fields_of(Value around, Value element, Arena& arena) {
  const Value own = element.is(Type::kMap) ? element : small_map({{"value", element}}, arena);
  if (around.as_map().empty()) {
    return own;
  }
  MapBuilder fields(around.as_map().size() + own.as_map().size(), arena);
  for (const Value map : {around, own}) {
    for (const Member& member : map.as_map()) {
      fields.put(member.name, member.value);
    }
  }
  return fields.map();
}

Value follow(Value value, PathView path) {
  for (const auto& step : path) {
    if (const std::string* name = std::get_if<std::string>(&step)) {
      value = value.member(*name);
    } else {
      const std::size_t position = std::get<std::size_t>(step);
      const bool exists = value.is(Type::kList) && position < value.as_list().size();
      value = exists ? value.as_list()[position] : Value::absent();
    }
  }
  return value;
}

// A copy of `value` that lacks what `path` leads to, which must exist. In a list, null takes its
// place, so that the other positions hold.
Value without(Value value, PathView path, Arena& arena) {
  if (path.empty()) {
    return {};
  }
  const Value inner = without(follow(value, path.first(1)), path.subspan(1), arena);
  if (const std::size_t* position = std::get_if<std::size_t>(&path.front())) {
    const std::span<Value> items = arena.allocate<Value>(value.as_list().size());
    std::ranges::copy(value.as_list(), items.begin());
    items[*position] = inner;
    return Value::list(items);
  }
  const std::span<Member> members = arena.allocate<Member>(value.as_map().size());
  std::size_t kept = 0;
  for (const Member& member : value.as_map()) {
    if (member.name != std::get<std::string>(path.front())) {
      members[kept++] = member;
    } else if (path.size() > 1) {
      members[kept++] = {member.name, inner};
    }
  }
  return Value::map(members.first(kept));
}

// The members that are no map or list.
Value plain_members(Value map, Arena& arena) {
  MapBuilder plain(map.as_map().size(), arena);
  for (const Member& member : map.as_map()) {
    if (!member.value.is(Type::kMap) && !member.value.is(Type::kList)) {
      plain.put(member.name, member.value);
    }
  }
  return plain.map();
}

// As opposed to `$` and `$[0]`, which start from the element itself.
bool starts_at_field(const plan::Path& path) {
  return !path.empty() && std::holds_alternative<std::string>(path.front());
}

std::string path_text(const plan::Path& path) {
  std::string text = starts_at_field(path) ? "" : "$";
  for (const auto& step : path) {
    if (const std::string* name = std::get_if<std::string>(&step)) {
      text.append(text.empty() ? "" : ".").append(*name);
    } else {
      text.append("[").append(std::to_string(std::get<std::size_t>(step))).append("]");
    }
  }
  return text;
}

}  // namespace

Result<std::span<const Splitter::Part>, Unreadable> Splitter::split(std::span<const Value> values,
                                                                    std::size_t payload_bytes,
                                                                    Arena& arena) {
  records_.clear();
  if (paths_.empty() && values.size() == 1 && values.front().is(Type::kMap)) {
    records_.push_back({values.front()});
    return std::span<const Part>(records_);
  }
  budget_ = kGrowthAllowance + (kGrowthFactor * payload_bytes);
  spent_ = 0;
  missed_ = nullptr;
  for (const Value value : values) {
    if (value.is(Type::kList) && (paths_.empty() || starts_at_field(paths_.front()))) {
      visit_all({Value::map({})}, value, paths_, arena);
    } else {
      visit({Value::map({})}, value, paths_, arena);
    }
  }
  if (spent_ > budget_) {
    return Unreadable{Drop::kTooLarge, "its records would take more than " +
                                           std::to_string(budget_ / plan::kMiB) + " MiB"};
  }
  if (records_.empty() && missed_ != nullptr) {
    return Unreadable{Drop::kUnreadable,
                      "`each` finds no list or map at `" + path_text(*missed_) + "`"};
  }
  return std::span<const Part>(records_);
}

void Splitter::visit(Part around, Value element, std::span<const plan::Path> paths, Arena& arena) {
  if (spent_ > budget_) {
    return;
  }
  const Value fields = fields_of(around.fields, element, arena);
  spent_ += kRecordWeight + weight_of(paths.empty() ? fields : around.fields);
  if (paths.empty()) {
    records_.push_back({fields, around.index});
    return;
  }
  const plan::Path& path = paths.front();
  const Value collection = follow(starts_at_field(path) ? fields : element, path);
  if (!collection.is(Type::kList) && !collection.is(Type::kMap)) {
    missed_ = &path;
    return;
  }
  if (starts_at_field(path)) {
    around.fields = without(fields, path, arena);
  }
  if (collection.is(Type::kList)) {
    visit_all(around, collection, paths.subspan(1), arena);
  } else {
    // A path that starts at a field has left those beside the collection in `around` already.
    const Value beside = path.empty() ? plain_members(collection, arena) : Value::map({});
    visit_members(around, collection, beside, paths.subspan(1), arena);
  }
}

void Splitter::visit_all(Part around, Value list, std::span<const plan::Path> paths, Arena& arena) {
  std::int64_t index = 0;
  for (const Value item : list.as_list()) {
    visit({around.fields, Value::integer(index++)}, item, paths, arena);
  }
}

void Splitter::visit_members(Part around, Value map, Value beside,
                             std::span<const plan::Path> paths, Arena& arena) {
  const Part around_maps{
      beside.as_map().empty() ? around.fields : fields_of(around.fields, beside, arena),
      around.index};
  for (const Member& member : map.as_map()) {
    visit(member.value.is(Type::kMap) ? around_maps : around,
          small_map({{"key", Value::text(member.name)}, {"value", member.value}}, arena), paths,
          arena);
  }
}

}  // namespace weir::codec
