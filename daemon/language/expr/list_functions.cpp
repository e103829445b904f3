// Lists and maps. Places in a list count from 0, as in `items[0]`.
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/characters.h"
#include "base/value_size.h"
#include "base/value_text.h"
#include "expr/builtin.h"
#include "expr/operators.h"
#include "expr/text_search.h"

namespace weir::expr {
namespace {

template <typename Item, typename Change>
Value list_of(std::span<const Item> items, Arena& arena, const Change& change) {
  const std::span<Value> out = arena.allocate<Value>(items.size());
  std::ranges::transform(items, out.begin(), change);
  return Value::list(out);
}

// The items that are or spell numbers, as numbers.
std::span<Value> numbers_in(const Call& call) {
  const std::span<Value> out = call.arena.allocate<Value>(call.list(0).size());
  std::ranges::transform(call.list(0), out.begin(), to_number);
  return out.first(out.size() - std::ranges::remove_if(out, &Value::is_null).size());
}

// Puts 1 before 1.0 and -0.0 before 0.0, so that no result depends on how a library sorts ties.
bool sorts_before(Value left, Value right) {
  const std::partial_ordering ordering = order(left, right);
  const auto tie_rank = [](Value v) { return std::pair(v.type(), !std::signbit(v.number())); };
  return std::is_eq(ordering) ? tie_rank(left) < tie_rank(right) : std::is_lt(ordering);
}

Value sum_of(std::span<const Value> numbers) {
  Value sum = numbers.empty() ? Value() : Value::integer(0);
  for (const Value number : numbers) {
    sum = add(sum, number);
  }
  return sum;
}

Value list_average(const Call& call) {
  const std::span<const Value> numbers = numbers_in(call);
  return divide(sum_of(numbers), Value::integer(std::ssize(numbers)));
}

template <bool Greatest>
Value list_extreme(const Call& call) {
  const std::span<const Value> numbers = numbers_in(call);
  if (numbers.empty()) {
    return {};
  }
  return Greatest ? std::ranges::max(numbers, sorts_before)
                  : std::ranges::min(numbers, sorts_before);
}

Value list_sorted(const Call& call) {
  const std::span<Value> numbers = numbers_in(call);
  std::ranges::sort(numbers, sorts_before);
  return Value::list(numbers);
}

Value length_of(const Call& call) {
  if (call[0].is(Type::kList)) {
    return Value::integer(std::ssize(call.list(0)));
  }
  if (call[0].is(Type::kMap)) {
    return Value::integer(std::ssize(call[0].as_map()));
  }
  return Value::integer(count_characters(to_text_value(call[0], call.arena).as_text()));
}

// Comparing an item with `wanted` may read all of `wanted`, however small the item is.
bool is_costly_search(std::span<const Value> items, Value wanted) {
  constexpr std::size_t kCheapToRead = 1024;
  constexpr std::size_t kMostRead = std::size_t{4} << 20;
  constexpr std::size_t kFewItems = 16;
  if (items.size() <= kFewItems) {
    return false;
  }
  const std::size_t largest = std::max(kCheapToRead, kMostRead / items.size());
  return size_as_json(wanted, largest) > largest;
}

Value refuse_search() { return refuse("a long list would be searched for a large value"); }

Value index_in_list(const Call& call) {
  const std::span<const Value> items = call.list(0);
  if (is_costly_search(items, call[1])) {
    return refuse_search();
  }
  const auto found =
      std::ranges::find_if(items, [&](Value item) { return !distinct(item, call[1]); });
  return found == items.end() ? Value() : Value::integer(found - items.begin());
}

Value holds(const Call& call) {
  if (call[0].is(Type::kList)) {
    return is_costly_search(call.list(0), call[1]) ? refuse_search()
                                                   : Value::boolean(!index_in_list(call).is_null());
  }
  const Value part = to_text_value(call[1], call.arena);
  if (part.is_null()) {
    return {};
  }
  if (call[0].is(Type::kMap)) {
    return Value::boolean(!call[0].member(part.as_text()).is_absent());
  }
  const std::string_view text = to_text_value(call[0], call.arena).as_text();
  return Value::boolean(find_text(text, part.as_text()) != std::string_view::npos);
}

Value sliced(const Call& call) {
  const std::int64_t size = std::ssize(call.list(0));
  const auto place = [&](std::int64_t index) {
    return static_cast<std::size_t>(
        std::clamp<std::int64_t>(index + (index < 0 ? size : 0), 0, size));
  };
  const std::size_t start = place(call.integer(1));
  const std::size_t end = std::max(place(call.integer_or(2, size)), start);
  return Value::list(call.list(0).subspan(start, end - start));
}

Value concatenated(const Call& call) {
  std::size_t size = 0;
  for (const Value list : call.arguments) {
    size += list.as_list().size();
    if (size > kLongestList) {
      return refuse_long_list();
    }
  }
  const std::span<Value> out = call.arena.allocate<Value>(size);
  auto next = out.begin();
  for (const Value list : call.arguments) {
    next = std::ranges::copy(list.as_list(), next).out;
  }
  return bounded_nesting(Value::list(out), call.arguments);
}

Value plucked(const Call& call) {
  return list_of(call.list(0), call.arena,
                 [&](Value item) { return item.member(call.text(1)).present(); });
}

Value found_by_member(const Call& call) {
  const std::span<const Value> items = call.list(0);
  if (is_costly_search(items, call[2])) {
    return refuse_search();
  }
  const auto found = std::ranges::find_if(
      items, [&](Value item) { return equal(item.member(call.text(1)), call[2]) == Truth::kTrue; });
  return found == items.end() ? Value() : *found;
}

Value map_keys(const Call& call) {
  return list_of(call[0].as_map(), call.arena,
                 [](const Member& member) { return Value::text(member.name); });
}

Value map_values(const Call& call) {
  return list_of(call[0].as_map(), call.arena,
                 [](const Member& member) { return member.value.present(); });
}

Value assembled_map(const Call& call) {
  const std::span<Member> members = call.arena.allocate<Member>(call.size() / 2);
  std::size_t count = 0;
  for (std::size_t i = 0; i < call.size(); i += 2) {
    const Value name = to_text_value(call[i], call.arena);
    if (name.is_null()) {
      return {};
    }
    const std::span<Member> known = members.first(count);
    const auto place = static_cast<std::size_t>(
        std::ranges::find(known, name.as_text(), &Member::name) - known.begin());
    members[place] = {name.as_text(), call[i + 1]};
    count = std::max(count, place + 1);
  }
  return bounded_nesting(Value::map(members.first(count)), call.arguments);
}

constexpr auto kListFunctions = std::to_array<Builtin>({
    {"length", "v", length_of},
    {"contains", "vv", holds},
    {"index_of", "lv", index_in_list},
    {"slice", "li|i", sliced},
    {"join", "ls", [](const Call& c) { return join_texts(c.list(0), c.text(1), c.arena); }},
    {"pluck", "ls", plucked},
    {"find", "lsv", found_by_member},
    {"list_concat", "l*", concatenated},
    {"list_sum", "l", [](const Call& c) { return sum_of(numbers_in(c)); }},
    {"list_avg", "l", list_average},
    {"list_min", "l", list_extreme<false>},
    {"list_max", "l", list_extreme<true>},
    {"list_sort", "l", list_sorted},
    {"keys", "m", map_keys},
    {"values", "m", map_values},
    {"map", "|a2", assembled_map},
});

}  // namespace

std::span<const Builtin> list_functions() { return kListFunctions; }

}  // namespace weir::expr
