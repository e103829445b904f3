// first, last, held_last, min_by, max_by and collect: those that give back values of any type.
#include <algorithm>
#include <memory>
#include <string>

#include "base/deep_copy.h"
#include "base/kept.h"
#include "window/function.h"
#include "window/reading.h"
#include "window/scalar.h"

namespace weir::window {
namespace {

using Storage = AggregateProperties::Storage;

bool borrows(Value value) {
  return value.is(Type::kText) || value.is(Type::kList) || value.is(Type::kMap);
}

// One record's value. Only text, lists and maps need memory of their own.
struct Picked {
  Value value;  // Null until one is picked.
  Moment moment;
  KeptValue kept;

  void pick(Value picked, Moment at) {
    // Assigning a number gives back the room of a large value before it.
    const bool needs_copy = borrows(picked) || borrows(value);
    moment = at;
    value = picked;
    if (needs_copy) {
      kept.assign(picked);
      value = kept.get();
    }
  }

  void clear() {
    value = {};
    moment = {};
  }
  std::size_t owned_bytes() const { return borrows(value) ? kept.bytes() : 0; }
  Value lower(const Extent& /*extent*/, Arena& arena) const { return copy_into(arena, value); }

  void save(ByteWriter& out) const {
    out.value(value);
    out.moment(moment);
  }

  void restore(ByteReader& in) {
    static thread_local Arena arena;
    const Arena::Scope scope(arena);
    const Value read = in.value(arena).present();
    pick(read, in.moment());
  }
};

// Of records of one moment, the first to arrive is first.
template <bool kLast>
struct ByTime : Picked {
  void lift(Arguments arguments, Moment at) {
    if (value.is_null() || (kLast ? at >= moment : at < moment)) {
      pick(arguments[0], at);
    }
  }

  void combine(const ByTime& later) {
    if (!later.value.is_null()) {
      lift({&later.value, 1}, later.moment);
    }
  }
};

// The last value of its own records, or else the one that still held when the window began.
struct HeldLast {
  Duration hold = kNever;
  Picked last;
  bool is_own = false;

  void lift(Arguments arguments, Moment at) {
    last.pick(arguments[0], at);
    is_own = true;
  }

  void combine(const HeldLast& later) {
    if (!later.last.value.is_null()) {
      follow(later);
    }
    is_own = is_own || later.is_own;
  }

  void follow(const HeldLast& previous) { last.pick(previous.last.value, previous.last.moment); }

  Time held_until() const {
    return last.value.is_null() ? kFirstTime : hold_expiry(last.moment.time(), hold);
  }

  Value lower(const Extent& extent, Arena& arena) const {
    const bool has_held =
        std::min(held_until(), extent.known_until) > std::max(extent.start, last.moment.time());
    return is_own || has_held ? last.lower(extent, arena) : Value();
  }

  void clear() {
    last.clear();
    is_own = false;
  }
  std::size_t owned_bytes() const { return last.owned_bytes(); }

  void save(ByteWriter& out) const {
    last.save(out);
    out.flag(is_own);
  }

  void restore(ByteReader& in) {
    last.restore(in);
    is_own = in.flag();
  }
};

// Of records that tie, the earliest wins.
template <bool kGreatest>
struct ByRank : Picked {
  Scalar rank;

  void lift(Arguments arguments, Moment at) { offer(arguments[0], Scalar::of(arguments[1]), at); }
  void combine(const ByRank& later) { offer(later.value, later.rank, later.moment); }

  void offer(Value offered, Scalar by, Moment at) {
    if (offered.is_null() || by.is_null()) {
      return;
    }
    const bool better = kGreatest ? rank < by : by < rank;
    const bool worse = kGreatest ? by < rank : rank < by;
    if (value.is_null() || better || (!worse && at < moment)) {
      pick(offered, at);
      rank = by;
    }
  }

  void clear() {
    Picked::clear();
    rank = {};
  }

  void save(ByteWriter& out) const {
    Picked::save(out);
    rank.save(out);
  }

  void restore(ByteReader& in) {
    Picked::restore(in);
    rank.restore(in);
  }
};

// The values in their stored form, one after another.
struct Collected {
  std::unique_ptr<std::string> bytes;
  std::size_t count = 0;

  std::string_view read() const { return bytes ? *bytes : std::string_view(); }

  std::string& write() {
    if (!bytes) {
      bytes = std::make_unique<std::string>();
    }
    return *bytes;
  }

  void lift(Arguments arguments, Moment /*moment*/) {
    ByteWriter(write()).value(arguments[0]);
    ++count;
  }

  void combine(const Collected& later) {
    write().append(later.read());
    count += later.count;
  }

  Value lower(const Extent& /*extent*/, Arena& arena) const {
    const std::span<Value> items = arena.allocate<Value>(count);
    ByteReader in(arena.copy(read()));
    std::ranges::generate(items, [&] { return in.value(arena); });
    return count == 0 ? Value() : Value::list(items);
  }

  void clear() {
    if (bytes) {
      bytes->clear();
    }
    count = 0;
  }
  std::size_t owned_bytes() const { return read().size(); }

  void save(ByteWriter& out) const {
    out.count(count);
    out.text(read());
  }

  void restore(ByteReader& in) {
    count = in.count();
    write() = in.text();
  }
};

template <typename State>
auto pick_function(std::size_t arguments) {
  return make_function<State>({.arguments = arguments, .storage = Storage::kBounded},
                              &State::lower);
}

}  // namespace

void add_picks(Functions& functions) {
  functions["first"] = pick_function<ByTime<false>>(1);
  functions["last"] = pick_function<ByTime<true>>(1);
  functions["held_last"] =
      make_holding_function<HeldLast>({.state = "held last", .storage = Storage::kBounded});
  functions["min_by"] = pick_function<ByRank<false>>(2);
  functions["max_by"] = pick_function<ByRank<true>>(2);
  functions["collect"] = make_function<Collected>(
      {.storage = Storage::kGrowing, .commutative = false}, &Collected::lower);
}

}  // namespace weir::window
