#include "base/kept.h"

#include <cstring>
#include <utility>

namespace weir {
namespace {

// Everything in the block is measured in whole values, which keeps it aligned.
constexpr std::size_t units_for(std::size_t bytes) {
  return (bytes + sizeof(Value) - 1) / sizeof(Value);
}

bool borrows(Value value) { return value.is(Type::kText) || value.type() >= Type::kList; }

bool is_one_scalar(std::span<const Value> values) {
  return values.size() == 1 && !borrows(values.front());
}

std::size_t units_borrowed(Value value);

std::size_t units_needed(std::span<const Value> values) {
  std::size_t units = values.size();
  for (const Value value : values) {
    if (value.is(Type::kText)) {
      units += units_for(value.as_text().size());
    } else if (borrows(value)) {
      units += units_borrowed(value);
    }
  }
  return units;
}

std::size_t units_borrowed(Value value) {
  if (value.is(Type::kText)) {
    return units_for(value.as_text().size());
  }
  if (value.is(Type::kList)) {
    return units_needed(value.as_list());
  }
  std::size_t units = 0;
  if (value.is(Type::kMap)) {
    for (const Member& member : value.as_map()) {
      units += 2 + units_for(member.name.size()) + units_borrowed(member.value);
    }
  }
  return units;
}

static_assert(sizeof(Member) <= 2 * sizeof(Value));

class DeepCopier {
 public:
  explicit DeepCopier(Value* room) : next_(room) {}

  void copy_all(std::span<const Value> from, Value* to) {
    for (const Value value : from) {
      *to++ = copy(value);
    }
  }

 private:
  Value copy(Value value) {
    if (value.is(Type::kText)) {
      return Value::text(copy_text(value.as_text()));
    }
    return borrows(value) ? copy_nested(value) : value;
  }

  template <typename T>
  T* take(std::size_t units) {
    void* room = std::exchange(next_, next_ + units);
    return static_cast<T*>(room);
  }

  std::string_view copy_text(std::string_view text) {
    char* room = take<char>(units_for(text.size()));
    text.copy(room, text.size());
    return {room, text.size()};
  }

  Value copy_nested(Value value) {
    if (value.is(Type::kList)) {
      const std::span<const Value> items = value.as_list();
      auto* room = take<Value>(items.size());
      copy_all(items, room);
      return Value::list({room, items.size()});
    }
    const std::span<const Member> members = value.as_map();
    auto* room = take<Member>(2 * members.size());
    for (std::size_t i = 0; i < members.size(); ++i) {
      std::construct_at(room + i, Member{copy_text(members[i].name), copy(members[i].value)});
    }
    return Value::map({room, members.size()});
  }

  Value* next_;
};

}  // namespace

KeptValues::KeptValues(KeptValues&& other) noexcept
    : block_(std::move(other.block_)),
      capacity_(std::exchange(other.capacity_, 0)),
      count_(std::exchange(other.count_, 0)) {}

KeptValues& KeptValues::operator=(KeptValues other) noexcept {
  std::swap(block_, other.block_);
  std::swap(capacity_, other.capacity_);
  std::swap(count_, other.count_);
  return *this;
}

void KeptValues::assign(std::span<const Value> first, std::span<const Value> second) {
  // One large value must not leave a large block behind for good.
  constexpr std::size_t kSpareUnits = 64;
  // What `prev` and a pattern's notes keep for most records: a number, or nothing.
  if (second.empty() && (first.empty() || is_one_scalar(first)) && capacity_ >= first.size() &&
      capacity_ <= kSpareUnits) {
    count_ = static_cast<std::uint32_t>(first.size());
    if (!first.empty()) {
      block_[0] = first.front();
    }
    return;
  }
  const std::size_t units = units_needed(first) + units_needed(second);
  if (units > capacity_ || capacity_ > (2 * units) + kSpareUnits) {
    block_ = std::make_unique<Value[]>(units);  // NOLINT(*-avoid-c-arrays)
    capacity_ = static_cast<std::uint32_t>(units);
  }
  count_ = static_cast<std::uint32_t>(first.size() + second.size());
  DeepCopier copier(block_.get() + count_);
  copier.copy_all(first, block_.get());
  copier.copy_all(second, block_.get() + first.size());
}

std::size_t KeptValues::bytes() const {
  return (is_one_scalar(values()) ? 1 : units_needed(values())) * sizeof(Value);
}

}  // namespace weir
