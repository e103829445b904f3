// MessagePack.
#include <bit>

#include "base/time_text.h"
#include "codec/binary.h"
#include "codec/growing.h"

namespace weir::codec {
namespace {

class MsgpackParser {
 public:
  MsgpackParser(std::string_view payload, Reading& reading)
      : in_(payload, "MessagePack", reading), arena_(reading.arena) {}

  Read document() { return in_.finish(item(0)); }

 private:
  // The first byte of each kind. Within a kind, each further byte doubles the width.
  enum Kind : std::uint8_t {
    kFixMap = 0x80,
    kFixArray = 0x90,
    kFixString = 0xA0,
    kNil = 0xC0,
    kNeverUsed = 0xC1,
    kFalse = 0xC2,
    kTrue = 0xC3,
    kBinary = 0xC4,
    kExtension = 0xC7,
    kFloat = 0xCA,
    kDouble = 0xCB,
    kUnsigned = 0xCC,
    kSigned = 0xD0,
    kFixExtension = 0xD4,
    kString = 0xD9,
    kArray = 0xDC,
    kMap = 0xDE,
    kNegativeFixInt = 0xE0,
  };

  Value item(std::size_t depth) {
    const auto first = static_cast<unsigned>(in_.number(1));
    const auto width = [&](unsigned kind) { return std::size_t{1} << (first - kind); };
    if (first < kFixMap || first >= kNegativeFixInt) {
      return Value::integer(static_cast<std::int8_t>(first));
    }
    if (first < kFixArray || first >= kMap) {
      return map(first < kFixArray ? first - kFixMap : in_.number(2 * width(kMap)), depth);
    }
    if (first < kFixString || first >= kArray) {
      return array(first < kFixString ? first - kFixArray : in_.number(2 * width(kArray)), depth);
    }
    if (first < kNil || first >= kString) {
      return in_.text(in_.bytes(first < kNil ? first - kFixString : in_.number(width(kString))));
    }
    if (first >= kFixExtension) {
      return extension(width(kFixExtension));
    }
    if (first >= kSigned) {
      const std::size_t unused_bits = 64 - (8 * width(kSigned));
      return Value::integer(static_cast<std::int64_t>(in_.number(width(kSigned)) << unused_bits) >>
                            unused_bits);
    }
    if (first >= kUnsigned) {
      return unsigned_value(in_.number(width(kUnsigned)));
    }
    if (first >= kFloat) {
      return first == kDouble
                 ? Value::real(std::bit_cast<double>(in_.number(8)))
                 : float_value(std::bit_cast<float>(static_cast<std::uint32_t>(in_.number(4))));
    }
    if (first >= kExtension) {
      return extension(in_.number(width(kExtension)));
    }
    if (first >= kBinary) {
      return base64_value(in_.bytes(in_.number(width(kBinary))), arena_);
    }
    if (first == kNeverUsed) {
      in_.fail("a byte starts no value");
    }
    return first == kNil ? Value() : Value::boolean(first == kTrue);
  }

  Value array(std::uint64_t count, std::size_t depth) {
    Growing<Value> items(arena_);
    while (in_.may_nest(depth) && items.items().size() < count) {
      items.add(item(depth + 1));
    }
    return Value::list(items.items());
  }

  Value map(std::uint64_t count, std::size_t depth) {
    Growing<Member> members(arena_);
    while (in_.may_nest(depth) && members.items().size() < count) {
      const std::string_view name = in_.name(item(depth + 1), arena_);
      members.add({name, item(depth + 1)});
    }
    return map_from(members.items(), arena_);
  }

  Value extension(std::uint64_t size) {
    constexpr std::uint8_t kTimestamp = 0xFF;
    constexpr unsigned kSecondsBits = 34;
    if (in_.number(1) != kTimestamp) {
      return base64_value(in_.bytes(size), arena_);
    }
    std::uint64_t nanoseconds = size == 12 ? in_.number(4) : 0;
    std::uint64_t seconds = in_.number(size == 4 ? 4 : 8);
    if (size == 8) {
      nanoseconds = seconds >> kSecondsBits;
      seconds -= nanoseconds << kSecondsBits;
    }
    if ((size != 4 && size != 8 && size != 12) || nanoseconds >= 1'000'000'000) {
      in_.fail("a timestamp is malformed");
    }
    const auto whole =
        read_time(Value::integer(static_cast<std::int64_t>(seconds)), {TimeUnit::kSeconds});
    return whole ? Value::time(whole->time + static_cast<Time>(nanoseconds / 1000)) : Value();
  }

  BinaryInput in_;
  Arena& arena_;
};

}  // namespace

Read read_msgpack(std::string_view payload, Reading& reading) {
  return MsgpackParser(payload, reading).document();
}

}  // namespace weir::codec
