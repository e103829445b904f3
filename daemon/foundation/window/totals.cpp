// count, sum, avg, min, max, any and all.
#include <algorithm>
#include <cstdint>

#include "window/function.h"
#include "window/scalar.h"

namespace weir::window {
namespace {

struct Count {
  Unaligned<std::uint64_t> count;

  void lift(Arguments /*arguments*/, Moment /*moment*/) { count.set(count.get() + 1); }
  void combine(const Count& later) { count.set(count.get() + later.count.get()); }
  void invert(const Count& earliest) { count.set(count.get() - earliest.count.get()); }
  Value lower() const { return Value::integer(static_cast<std::int64_t>(count.get())); }
  void save(ByteWriter& out) const { out.u64(count.get()); }
  void restore(ByteReader& in) { count.set(in.u64()); }
};

// An integer for as long as all its terms are, and it fits.
struct Sum {
  Scalar total;

  void lift(Arguments arguments, Moment /*moment*/) {
    if (arguments[0].is(Type::kDouble) && total.is(Type::kDouble)) [[likely]] {
      total.set_double(total.as_double() + arguments[0].as_double());
    } else {
      add_any(arguments[0]);
    }
  }

  void combine(const Sum& later) {
    if (later.total.is(Type::kDouble) && total.is(Type::kDouble)) [[likely]] {
      total.set_double(total.as_double() + later.total.as_double());
    } else {
      add(later.total);
    }
  }

  void add(Scalar term) {
    std::int64_t whole = 0;
    if (term.is(Type::kInt) && total.is(Type::kInt) &&
        !__builtin_add_overflow(total.as_int(), term.as_int(), &whole)) {
      total = Scalar::integer(whole);
    } else if (total.is_null()) {
      total = term;
    } else if (!term.is_null()) {
      total = Scalar::real(total.number() + term.number());
    }
  }

  [[gnu::noinline]] void add_any(const Value& term) {
    if (!term.is(Type::kTime)) {
      add(Scalar::of(term));
    }
  }

  Value lower() const { return total.value(); }
  void save(ByteWriter& out) const { total.save(out); }
  void restore(ByteReader& in) { total.restore(in); }
};

struct Mean {
  Unaligned<double> sum;
  Count terms;

  void lift(Arguments arguments, Moment moment) {
    if (const Value number = to_number(arguments[0]); !number.is_null()) {
      sum.set(sum.get() + number.number());
      terms.lift(arguments, moment);
    }
  }

  void combine(const Mean& later) {
    sum.set(sum.get() + later.sum.get());
    terms.combine(later.terms);
  }

  Value lower() const {
    const std::uint64_t count = terms.count.get();
    return count == 0 ? Value() : Value::real(sum.get() / static_cast<double>(count));
  }

  void save(ByteWriter& out) const {
    out.f64(sum.get());
    terms.save(out);
  }

  void restore(ByteReader& in) {
    sum.set(in.f64());
    terms.restore(in);
  }
};

template <bool kGreatest>
struct Extreme {
  Scalar best;

  void lift(Arguments arguments, Moment /*moment*/) {
    const bool doubles = arguments[0].is(Type::kDouble) && best.is(Type::kDouble);
    if (doubles) [[likely]] {
      offer_double(arguments[0].as_double());
    } else {
      offer_any(arguments[0]);
    }
  }

  void combine(const Extreme& later) {
    if (later.best.is(Type::kDouble) && best.is(Type::kDouble)) [[likely]] {
      offer_double(later.best.as_double());
    } else {
      offer(later.best);
    }
  }

  void offer_double(double value) {
    best.set_double(kGreatest ? std::max(best.as_double(), value)
                              : std::min(best.as_double(), value));
  }

  [[gnu::noinline]] void offer_any(const Value& value) { offer(Scalar::of(value)); }

  void offer(Scalar value) {
    if (!value.is_null() && (best.is_null() || (kGreatest ? best < value : value < best))) {
      best = value;
    }
  }

  Value lower() const { return best.value(); }
  void save(ByteWriter& out) const { best.save(out); }
  void restore(ByteReader& in) { best.restore(in); }
};

struct Votes {
  Count yes;
  Count no;

  void lift(Arguments arguments, Moment moment) {
    if (arguments[0].is(Type::kBool)) {
      (arguments[0].as_bool() ? yes : no).lift(arguments, moment);
    }
  }

  void combine(const Votes& later) {
    yes.combine(later.yes);
    no.combine(later.no);
  }

  void invert(const Votes& earliest) {
    yes.invert(earliest.yes);
    no.invert(earliest.no);
  }

  bool cast() const { return yes.count.get() > 0 || no.count.get() > 0; }
  Value any() const { return cast() ? Value::boolean(yes.count.get() > 0) : Value(); }
  Value all() const { return cast() ? Value::boolean(no.count.get() == 0) : Value(); }

  void save(ByteWriter& out) const {
    yes.save(out);
    no.save(out);
  }

  void restore(ByteReader& in) {
    yes.restore(in);
    no.restore(in);
  }
};

template <typename State>
auto plain_function() {
  return make_function<State>({}, [](const State& state) { return state.lower(); });
}

}  // namespace

void add_totals(Functions& functions) {
  functions["count"] = plain_function<Count>();
  functions["sum"] = plain_function<Sum>();
  functions["avg"] = plain_function<Mean>();
  functions["min"] = plain_function<Extreme<false>>();
  functions["max"] = plain_function<Extreme<true>>();
  functions["any"] = make_function<Votes>({.state = "votes"}, &Votes::any);
  functions["all"] = make_function<Votes>({.state = "votes"}, &Votes::all);
}

}  // namespace weir::window
