// Places in text count characters from 1, as in SQL.
#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/characters.h"
#include "expr/builtin.h"
#include "expr/format.h"
#include "expr/text_search.h"

namespace weir::expr {
namespace {

constexpr std::string_view kWhiteSpace = " \t\r\n\f\v";
constexpr std::size_t kNowhere = std::string_view::npos;

// A count that no text comes near, yet is safe to negate and to add to.
std::int64_t count_argument(const Call& call, std::size_t index) {
  constexpr std::int64_t kFar = std::int64_t{1} << 40;
  return std::clamp(call.integer_or(index, kFar), -kFar, kFar);
}

template <char From, char To>
Value change_case(const Call& call) {
  const std::span<char> out = call.arena.allocate<char>(call.text(0).size());
  std::ranges::transform(call.text(0), out.begin(), [](char c) {
    return c >= From && c < From + 26 ? static_cast<char>(c - From + To) : c;
  });
  return Value::text({out.data(), out.size()});
}

// A few characters are searched where they stand, and many are sorted first.
class CharacterSet {
 public:
  explicit CharacterSet(std::string_view characters) : few_(characters) {
    constexpr std::size_t kFew = 128;
    if (characters.size() <= kFew) {
      return;
    }
    for (; !few_.empty(); few_.remove_prefix(first_character(few_).size())) {
      many_.insert(first_character(few_));
    }
  }

  bool contains(std::string_view character) const {
    return few_.find(character) != kNowhere || many_.contains(character);
  }

 private:
  std::string_view few_;
  std::set<std::string_view> many_;
};

template <bool Left, bool Right>
Value trimmed(const Call& call) {
  const std::string_view text = call.text(0);
  const CharacterSet unwanted(call.text_or(1, kWhiteSpace));
  std::size_t first = text.size();
  std::size_t end = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view character = first_character(text.substr(at));
    if (!unwanted.contains(character)) {
      first = std::min(first, at);
      end = at + character.size();
    }
    at += character.size();
  }
  first = Left ? first : 0;
  end = Right ? end : text.size();
  return Value::text(first < end ? text.substr(first, end - first) : "");
}

Value substring(const Call& call) {
  const std::int64_t place = count_argument(call, 1);
  const std::int64_t start = place < 0 ? count_characters(call.text(0)) + place : place - 1;
  const std::int64_t count = count_argument(call, 2) + std::min<std::int64_t>(start, 0);
  return Value::text(take_characters(skip_characters(call.text(0), start), count));
}

Value rightmost(const Call& call) {
  const std::string_view text = call.text(0);
  return Value::text(skip_characters(text, count_characters(text) - count_argument(call, 1)));
}

Value place_of(const Call& call) {
  const std::size_t at = find_text(call.text(0), call.text(1));
  return Value::integer(at == kNowhere ? 0 : count_characters(call.text(0).substr(0, at)) + 1);
}

// Calls `visit` with each piece of `text` between separators. An empty separator cuts nothing.
template <typename Visit>
void each_piece(std::string_view text, std::string_view separator, const Visit& visit) {
  for (std::size_t at = find_text(text, separator); at != kNowhere && !separator.empty();
       at = find_text(text, separator)) {
    visit(text.substr(0, at));
    text.remove_prefix(at + separator.size());
  }
  visit(text);
}

std::size_t count_pieces(const Call& call) {
  std::size_t count = 0;
  each_piece(call.text(0), call.text(1), [&](std::string_view /*piece*/) { ++count; });
  return count;
}

Value replaced(const Call& call) {
  std::string& out = scratch_text();
  std::string_view before;
  each_piece(call.text(0), call.text(1), [&](std::string_view piece) {
    if (out.size() <= kLongestText) {
      out.append(before).append(piece);
      before = call.text(2);
    }
  });
  return bounded_text(out, call.arena);
}

Value split_all(const Call& call) {
  const std::size_t count = count_pieces(call);
  if (count > kLongestList) {
    return refuse_long_list();
  }
  const std::span<Value> items = call.arena.allocate<Value>(count);
  std::size_t next = 0;
  each_piece(call.text(0), call.text(1),
             [&](std::string_view piece) { items[next++] = Value::text(piece); });
  return Value::list(items);
}

Value split_one(const Call& call) {
  std::int64_t place = count_argument(call, 2);
  place += place < 0 ? static_cast<std::int64_t>(count_pieces(call)) + 1 : 0;
  Value found;
  each_piece(call.text(0), call.text(1),
             [&](std::string_view piece) { found = --place == 0 ? Value::text(piece) : found; });
  return found;
}

Value repeated(const Call& call) {
  const std::string_view text = call.text(0);
  const std::int64_t times = text.empty() ? 0 : call.integer(1);
  if (times > 0 && std::cmp_greater(times, kLongestText / text.size())) {
    return refuse_long_text();
  }
  std::string& out = scratch_text();
  for (std::int64_t i = 0; i < times; ++i) {
    out += text;
  }
  return bounded_text(out, call.arena);
}

Value reversed(const Call& call) {
  std::string_view text = call.text(0);
  const std::span<char> out = call.arena.allocate<char>(text.size());
  while (!text.empty()) {
    const std::string_view character = first_character(text);
    text.remove_prefix(character.size());
    character.copy(&out[text.size()], character.size());
  }
  return Value::text({out.data(), out.size()});
}

template <bool Left>
Value padded(const Call& call) {
  const std::int64_t width = call.integer(1);
  if (width < 0 || std::cmp_greater(width, kLongestText)) {
    return width < 0 ? Value() : refuse_long_text();
  }
  const std::string_view text = take_characters(call.text(0), width);
  const std::string_view filler = call.text_or(2, " ");
  std::string& out = scratch_text();
  out += Left ? "" : text;
  std::string_view rest;
  for (std::int64_t missing = width - count_characters(text); missing > 0 && !filler.empty();
       --missing) {
    rest = rest.empty() ? filler : rest;
    out += first_character(rest);
    rest = skip_characters(rest, 1);
  }
  out += Left ? text : "";
  return bounded_text(out, call.arena);
}

Value formatted(const Call& call) {
  std::string& out = scratch_text();
  Format::parse(call.text(1))->append(out, call[0]);
  return bounded_text(out, call.arena);
}

constexpr auto kTextFunctions = std::to_array<Builtin>({
    {"lower", "s", change_case<'A', 'a'>},
    {"upper", "s", change_case<'a', 'A'>},
    {"trim", "s|s", trimmed<true, true>},
    {"ltrim", "s|s", trimmed<true, false>},
    {"rtrim", "s|s", trimmed<false, true>},
    {"substr", "si|i", substring},
    {"substring", "si|i", substring},
    {"left", "si",
     [](const Call& c) { return Value::text(take_characters(c.text(0), c.integer(1))); }},
    {"right", "si", rightmost},
    {"instr", "ss", place_of},
    {"starts_with", "ss",
     [](const Call& c) { return Value::boolean(c.text(0).starts_with(c.text(1))); }},
    {"ends_with", "ss",
     [](const Call& c) { return Value::boolean(c.text(0).ends_with(c.text(1))); }},
    {"concat", "v*", [](const Call& c) { return join_texts(c.arguments, "", c.arena); }},
    {"concat_ws", "sa*",
     [](const Call& c) { return join_texts(c.arguments.subspan(1), c.text(0), c.arena); }},
    {"replace", "sss", replaced},
    {"split", "ss", split_all},
    {"split_part", "ssi", split_one},
    {"repeat", "si", repeated},
    {"reverse", "s", reversed},
    {"lpad", "si|s", padded<true>},
    {"rpad", "si|s", padded<false>},
    {"format", "vf", formatted},
});

}  // namespace

std::span<const Builtin> text_functions() { return kTextFunctions; }

}  // namespace weir::expr
