#include "steps/quiet.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace weir::steps {
namespace {

// A value is a byte with its type and the length of its number, then that number, then any text.
constexpr unsigned kTypeShift = 4;
constexpr std::size_t kLongestNumber = 1 + sizeof(std::uint64_t);

// Numbers near zero get few bits, whatever their sign.
std::uint64_t fold_sign(std::int64_t number) {
  return (static_cast<std::uint64_t>(number) << 1U) ^ (number < 0 ? UINT64_MAX : 0);
}

std::int64_t unfold_sign(std::uint64_t number) {
  return static_cast<std::int64_t>((number >> 1U) ^ ((number & 1U) != 0 ? UINT64_MAX : 0));
}

class QuietPacker {
 public:
  std::span<const char> bytes() const { return {room_.data(), size_}; }
  std::size_t kept_bytes() const { return kept_bytes_; }

  // A time or a moment, which is likely to be near `base` unless it is the one that means `none`.
  void near(std::int64_t base, std::int64_t number, std::int64_t none = kNever) {
    if (number == none) {
      put(Type::kNull, 0);
    } else {
      const auto offset = static_cast<std::uint64_t>(number) - static_cast<std::uint64_t>(base);
      put(Type::kTime, fold_sign(static_cast<std::int64_t>(offset)));
    }
  }

  void put(Type type, std::uint64_t number) {
    const auto length = static_cast<unsigned>(std::bit_width(number) + 7) / 8;
    char* at = &room_[size_];
    size_ += 1 + length;
    *at = static_cast<char>((static_cast<unsigned>(type) << kTypeShift) | length);
    std::memcpy(at + 1, &number, sizeof number);
  }

  bool value(Value value, Time base) {
    kept_bytes_ += sizeof(Value);
    switch (value.type()) {
      case Type::kText:
        return text(value.as_text());
      case Type::kNull:
        put(Type::kNull, value.is_absent() ? 1 : 0);
        break;
      case Type::kTime:
        put(Type::kTime, fold_sign(value.as_time() - base));
        break;
      case Type::kDouble:
        put(Type::kDouble, std::bit_cast<std::uint64_t>(value.as_double()));
        break;
      case Type::kBool:
      case Type::kInt:
        put(value.type(), fold_sign(value.as_int()));
        break;
      default:
        return false;
    }
    return size_ <= PackedQuiet::kMostBytes;
  }

 private:
  bool text(std::string_view text) {
    put(Type::kText, text.size());
    if (size_ + text.size() > PackedQuiet::kMostBytes) {
      return false;
    }
    size_ += text.copy(&room_[size_], text.size());
    kept_bytes_ += (text.size() + sizeof(Value) - 1) / sizeof(Value) * sizeof(Value);
    return true;
  }

  std::size_t size_ = 0;
  std::size_t kept_bytes_ = 0;
  std::array<char, PackedQuiet::kMostBytes + kLongestNumber + 1> room_;
};

class QuietUnpacker {
 public:
  explicit QuietUnpacker(const char* bytes) : at_(bytes), moment_(unfold_sign(number())) {}

  Moment moment() const { return Moment::from_bits(moment_); }

  QuietTimes times() {
    QuietTimes times;
    times.heard = near(0);
    times.latest = Moment::from_bits(near(moment_, Moment::dawn().bits()));
    times.in_order = Moment::from_bits(near(moment_, Moment::dawn().bits()));
    times.past_until = near(moment().time());
    times.past_unmet = near(times.past_until == kNever ? 0 : times.past_until);
    return times;
  }

  std::int64_t near(std::int64_t base, std::int64_t none = kNever) {
    const bool is_none = type() == Type::kNull;
    const auto offset = static_cast<std::uint64_t>(unfold_sign(number()));
    return is_none ? none : static_cast<std::int64_t>(static_cast<std::uint64_t>(base) + offset);
  }

  std::uint64_t number() {
    const unsigned length = static_cast<unsigned char>(*at_) % (1U << kTypeShift);
    std::uint64_t number = 0;
    for (unsigned i = length; i > 0; --i) {
      number = (number << 8U) | static_cast<unsigned char>(at_[i]);
    }
    at_ += 1 + length;
    return number;
  }

  Value value() {
    const Type kind = type();
    const std::uint64_t bits = number();
    switch (kind) {
      case Type::kBool:
        return Value::boolean(bits != 0);
      case Type::kInt:
        return Value::integer(unfold_sign(bits));
      case Type::kDouble:
        return Value::real(std::bit_cast<double>(bits));
      case Type::kTime:
        return Value::time(moment().time() + unfold_sign(bits));
      case Type::kText:
        at_ += bits;
        return Value::text({at_ - bits, at_});
      default:
        return bits != 0 ? Value::absent() : Value();
    }
  }

 private:
  Type type() const { return static_cast<Type>(static_cast<unsigned char>(*at_) >> kTypeShift); }

  const char* at_;
  std::int64_t moment_;
};

}  // namespace

bool PackedQuiet::assign(const QuietTimes& times, const Record* last) {
  const Moment moment = last != nullptr ? last->header.moment : Moment();
  QuietPacker out;
  out.put(Type::kInt, fold_sign(moment.bits()));
  out.near(0, times.heard);
  out.near(moment.bits(), times.latest.bits(), Moment::dawn().bits());
  out.near(moment.bits(), times.in_order.bits(), Moment::dawn().bits());
  out.near(moment.time(), times.past_until);
  out.near(times.past_until == kNever ? 0 : times.past_until, times.past_unmet);
  if (last != nullptr) {
    out.near(moment.time(), last->header.arrival);
    out.put(Type::kInt, last->header.sequence);
    const auto pack = [&](Value value) { return out.value(value, moment.time()); };
    if (last->header.input != 0 || !pack(Value::text(last->topic)) ||
        !pack(Value::text(last->source)) || !pack(last->rest) ||
        !std::ranges::all_of(last->slots, pack)) {
      return false;
    }
  }
  if (const std::size_t size = out.bytes().size(); size > capacity_) {
    // The allocator's blocks come in these sizes, so the spare bytes cost nothing.
    capacity_ = static_cast<std::uint16_t>(((size + 7) / 16 * 16) + 8);
    block_ = std::make_unique<char[]>(capacity_);  // NOLINT(*-avoid-c-arrays)
  }
  std::ranges::copy(out.bytes(), block_.get());
  kept_bytes_ = static_cast<std::uint16_t>(out.kept_bytes());
  flags_ = last != nullptr ? last->header.flags : Flags{};
  return true;
}

QuietTimes PackedQuiet::times() const {
  return block_ ? QuietUnpacker(block_.get()).times() : QuietTimes();
}

Quiet PackedQuiet::unpack(std::span<Value> slots) const {
  if (!has_record()) {
    return {times()};
  }
  QuietUnpacker in(block_.get());
  const Quiet quiet{in.times(), Record{.header = {.moment = in.moment(),
                                                  .arrival = in.near(in.moment().time()),
                                                  .sequence = in.number(),
                                                  .flags = flags_},
                                       .topic = in.value().as_text(),
                                       .source = in.value().as_text(),
                                       .slots = slots,
                                       .rest = in.value()}};
  std::ranges::generate(slots, [&] { return in.value(); });
  return quiet;
}

}  // namespace weir::steps
