#include "base/bytes.h"

namespace weir {
namespace {

// Deeper than `limits.depth` and an expression together can nest a value.
constexpr int kDeepestValue = 2048;
// 18,000 years either way: beyond any real time, and far from overflow even in a Moment.
constexpr Time kFarthestTime = Time{1} << 59;

}  // namespace

void ByteWriter::text(std::string_view bytes) {
  count(bytes.size());
  out_ += bytes;
}

void ByteWriter::value(Value value) {
  u8(static_cast<std::uint8_t>(value.type()));
  switch (value.type()) {
    case Type::kNull:
      flag(value.is_absent());
      break;
    case Type::kBool:
      flag(value.as_bool());
      break;
    case Type::kInt:
    case Type::kTime:
      i64(value.as_int());
      break;
    case Type::kDouble:
      f64(value.as_double());
      break;
    case Type::kText:
      text(value.as_text());
      break;
    case Type::kList:
      count(value.as_list().size());
      for (const Value item : value.as_list()) {
        this->value(item);
      }
      break;
    case Type::kMap:
      count(value.as_map().size());
      for (const Member& member : value.as_map()) {
        text(member.name);
        this->value(member.value);
      }
      break;
  }
}

Time ByteReader::time() {
  const Time time = i64();
  if (time != kNever && (time > kFarthestTime || time < -kFarthestTime)) {
    fail();
    return 0;
  }
  return time;
}

Moment ByteReader::moment() {
  const Moment moment = Moment::from_bits(i64());
  if (moment.finite() && (moment.time() > kFarthestTime || moment.time() < -kFarthestTime)) {
    fail();
    return {};
  }
  return moment;
}

std::size_t ByteReader::count(std::size_t least_bytes_each) {
  const std::uint32_t items = u32();
  if (std::uint64_t{items} * least_bytes_each > rest_.size()) {
    fail();
    return 0;
  }
  return items;
}

std::string_view ByteReader::text() {
  const std::size_t size = count();
  const std::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return bytes;
}

Value ByteReader::nested_value(Arena& arena, int depth) {
  if (depth > kDeepestValue) {
    fail();
  }
  switch (static_cast<Type>(u8())) {
    case Type::kNull:
      return flag() ? Value::absent() : Value();
    case Type::kBool:
      return Value::boolean(flag());
    case Type::kInt:
      return Value::integer(i64());
    case Type::kTime: {
      const Time read = time();
      return read == kNever ? Value() : Value::time(read);
    }
    case Type::kDouble:
      return Value::real(f64());
    case Type::kText:
      return Value::text(text());
    case Type::kList: {
      const std::span<Value> items = arena.allocate<Value>(count(2));
      for (Value& item : items) {
        item = nested_value(arena, depth + 1);
      }
      return Value::list(items);
    }
    case Type::kMap: {
      const std::span<Member> members = arena.allocate<Member>(count(6));
      for (Member& member : members) {
        member = {text(), nested_value(arena, depth + 1)};
      }
      return Value::map(members);
    }
  }
  fail();
  return {};
}

}  // namespace weir
