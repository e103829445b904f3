#include "plugin/bridge.h"

#include "base/text.h"
#include "base/value_text.h"

namespace weir::plugin {
namespace {

// Also ends a result that contains itself.
constexpr int kDeepestResult = 1000;

std::uint32_t count_of(std::size_t size) { return static_cast<std::uint32_t>(size); }

WeirValue map_to_plugin(std::span<const Member> members, bool numeric, Arena& arena) {
  const std::span<WeirMember> room = arena.allocate<WeirMember>(members.size());
  std::size_t count = 0;
  for (const Member& member : members) {
    if (!member.value.is_absent()) {
      room[count++] = {to_plugin(Value::text(member.name), false, arena),
                       to_plugin(member.value, numeric, arena)};
    }
  }
  return {WEIR_MAP, count_of(count), {.members = room.data()}};
}

Value copy_result(const WeirValue& value, Arena& arena, int depth);

Value copy_list(std::span<const WeirValue> items, Arena& arena, int depth) {
  const std::span<Value> copies = arena.allocate<Value>(items.size());
  std::ranges::transform(items, copies.begin(),
                         [&](const WeirValue& item) { return copy_result(item, arena, depth); });
  return Value::list(copies);
}

Value copy_map(std::span<const WeirMember> members, Arena& arena, int depth) {
  const std::span<Member> copies = arena.allocate<Member>(members.size());
  std::size_t count = 0;
  for (const WeirMember& member : members) {
    if (const Value name = copy_result(member.name, arena, depth); name.is(Type::kText)) {
      copies[count++] = {name.as_text(), copy_result(member.value, arena, depth)};
    }
  }
  return Value::map(copies.first(count));
}

Value copy_result(const WeirValue& value, Arena& arena, int depth) {
  const bool whole = depth < kDeepestResult && (value.count == 0 || value.as.text != nullptr);
  switch (value.type) {
    case WEIR_BOOLEAN:
      return Value::boolean(value.as.integer != 0);
    case WEIR_INTEGER:
      return Value::integer(value.as.integer);
    case WEIR_DOUBLE:
      return Value::real(value.as.real);
    case WEIR_TIME:
      return value.as.integer >= kFirstTime && value.as.integer <= kLastTime
                 ? Value::time(value.as.integer)
                 : Value();
    case WEIR_TEXT:
      return whole ? Value::text(arena.copy({value.as.text, value.count})) : Value();
    case WEIR_LIST:
      return whole ? copy_list({value.as.items, value.count}, arena, depth + 1) : Value();
    case WEIR_MAP:
      return whole ? copy_map({value.as.members, value.count}, arena, depth + 1) : Value();
    default:
      return {};
  }
}

}  // namespace

WeirValue to_plugin(Value value, bool numeric, Arena& arena) {
  if (const Value number = numeric ? to_number(value) : Value(); !number.is_null()) {
    return {WEIR_DOUBLE, 0, {.real = number.number()}};
  }
  switch (value.type()) {
    case Type::kBool:
      return {WEIR_BOOLEAN, 0, {.integer = value.as_int()}};
    case Type::kInt:
      return {WEIR_INTEGER, 0, {.integer = value.as_int()}};
    case Type::kDouble:
      return {WEIR_DOUBLE, 0, {.real = value.as_double()}};
    case Type::kText:
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): its size goes with it.
      return {WEIR_TEXT, count_of(value.as_text().size()), {.text = value.as_text().data()}};
    case Type::kTime:
      return {WEIR_TIME, 0, {.integer = value.as_time()}};
    case Type::kList:
      return {WEIR_LIST,
              count_of(value.as_list().size()),
              {.items = to_plugin(value.as_list(), numeric, arena).data()}};
    case Type::kMap:
      return map_to_plugin(value.as_map(), numeric, arena);
    case Type::kNull:
      break;
  }
  return {};
}

std::span<const WeirValue> to_plugin(std::span<const Value> values, bool numeric, Arena& arena) {
  const std::span<WeirValue> room = arena.allocate<WeirValue>(values.size());
  std::ranges::transform(values, room.begin(),
                         [&](Value value) { return to_plugin(value, numeric, arena); });
  return room;
}

Value from_plugin(const WeirValue& value, Arena& arena) {
  return value.type == WEIR_DOUBLE ? Value::real(value.as.real) : copy_result(value, arena, 0);
}

void* Call::allocate(const WeirCall* call, std::size_t bytes) {
  return reinterpret_cast<const Call*>(call)->arena->allocate<std::byte>(bytes).data();
}

std::string_view text_of(const WeirError& error) {
  const std::string_view text(error.text, ::strnlen(error.text, sizeof error.text));
  return text.empty() ? "the plugin gives no reason" : text;
}

std::string help_of(const char* help) { return help != nullptr ? printable(help) : ""; }

}  // namespace weir::plugin
