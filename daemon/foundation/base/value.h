// A value is 16 tagged bytes. Text, lists and maps are borrowed, usually from the input's arena;
// base/kept.h makes a copy that outlives it. A double is always finite.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/time.h"

namespace weir {

// The numbers are part of the stored format.
enum class Type : std::uint8_t { kNull, kBool, kInt, kDouble, kText, kTime, kList, kMap };

struct Member;

class Value {
 public:
  constexpr Value() = default;

  // The null of a field that a record does not have. Outputs leave it out.
  static constexpr Value absent() { return {Type::kNull, 1, {}}; }
  static constexpr Value boolean(bool value) { return {Type::kBool, 0, {value ? 1 : 0}}; }
  static constexpr Value integer(std::int64_t value) { return {Type::kInt, 0, {value}}; }
  static constexpr Value time(Time value) { return {Type::kTime, 0, {value}}; }
  // Null for `nan` and `inf`.
  static Value real(double value) {
    return std::isfinite(value) ? Value(Type::kDouble, 0, {.real = value}) : Value();
  }
  static constexpr Value text(std::string_view value) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size goes with it.
    return {Type::kText, value.size(), {.text = value.data()}};
  }
  static constexpr Value list(std::span<const Value> items) {
    return {Type::kList, items.size(), {.items = items.data()}};
  }
  static Value map(std::span<const Member> members);

  constexpr Type type() const { return static_cast<Type>(tag_ & 0xff); }
  constexpr bool is(Type wanted) const { return type() == wanted; }
  constexpr bool is_null() const { return is(Type::kNull); }
  constexpr bool is_absent() const { return tag_ == absent().tag_; }
  constexpr bool is_number() const { return is(Type::kInt) || is(Type::kDouble); }
  // The same value, with an absent one turned into a plain null.
  constexpr Value present() const { return is_absent() ? Value() : *this; }

  // Each of these requires the matching type.
  bool as_bool() const { return data_.integer != 0; }
  std::int64_t as_int() const { return data_.integer; }
  double as_double() const { return data_.real; }
  Time as_time() const { return data_.integer; }
  std::string_view as_text() const { return {data_.text, size()}; }
  std::span<const Value> as_list() const { return {data_.items, size()}; }
  std::span<const Member> as_map() const;

  // Requires `is_number()`.
  double number() const { return is(Type::kInt) ? static_cast<double>(as_int()) : as_double(); }

  // A map's last member of that name; absent if there is none, or if this is no map.
  Value member(std::string_view name) const;

  // Same type and content. The language's `=` is looser, and lives in expr/.
  friend bool operator==(const Value& left, const Value& right);

 private:
  union Data {
    std::int64_t integer;
    double real;
    const char* text;
    const Value* items;
    const Member* members;
  };

  constexpr Value(Type type, std::size_t size, Data data)
      : data_(data), tag_((std::uint64_t{size} << 8) | static_cast<std::uint64_t>(type)) {}

  constexpr std::size_t size() const { return static_cast<std::size_t>(tag_ >> 8); }

  Data data_{};
  std::uint64_t tag_ = 0;  // The size above the type: one word, so a value moves in two registers.
};

static_assert(sizeof(Value) == 16);

struct Member {
  std::string_view name;
  Value value;
};

inline Value Value::map(std::span<const Member> members) {
  return {Type::kMap, members.size(), {.members = members.data()}};
}

inline std::span<const Member> Value::as_map() const { return {data_.members, size()}; }

}  // namespace weir
