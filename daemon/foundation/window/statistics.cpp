// variance, stddev, corr and slope. They keep means and sums of squared deviations, which merge
// without the cancellation that sums of squares suffer.
#include <algorithm>
#include <cmath>

#include "base/value_text.h"
#include "window/function.h"
#include "window/key_view.h"

namespace weir::window {
namespace {

struct Spread {
  double count = 0;
  double mean = 0;
  double squares = 0;

  void lift(Arguments arguments, Moment /*moment*/) {
    if (const Value number = to_number(arguments[0]); !number.is_null()) {
      combine({1, number.number(), 0});
    }
  }

  void combine(const Spread& later) {
    if (count == 0) {
      *this = later;
    } else if (later.count > 0) {
      const double total = count + later.count;
      const double delta = later.mean - mean;
      squares += later.squares + (delta * delta * count * later.count / total);
      mean += delta * later.count / total;
      count = total;
    }
  }

  Value variance() const { return count < 2 ? Value() : Value::real(squares / (count - 1)); }
  Value stddev() const {
    return count < 2 ? Value() : Value::real(std::sqrt(squares / (count - 1)));
  }

  void save(ByteWriter& out) const {
    out.f64(count);
    out.f64(mean);
    out.f64(squares);
  }

  void restore(ByteReader& in) { *this = {in.f64(), in.f64(), in.f64()}; }
};

struct Pairs {
  Spread x;
  Spread y;
  double products = 0;

  void lift(Arguments arguments, Moment /*moment*/) {
    const Value first = to_number(arguments[0]);
    const Value second = to_number(arguments[1]);
    if (!first.is_null() && !second.is_null()) {
      combine({{1, first.number(), 0}, {1, second.number(), 0}, 0});
    }
  }

  void combine(const Pairs& later) {
    products += later.products;
    if (x.count > 0 && later.x.count > 0) {
      products += (later.x.mean - x.mean) * (later.y.mean - y.mean) * x.count * later.x.count /
                  (x.count + later.x.count);
    }
    x.combine(later.x);
    y.combine(later.y);
  }

  Value correlation() const {
    const double scale = std::sqrt(x.squares) * std::sqrt(y.squares);
    return scale > 0 ? Value::real(std::clamp(products / scale, -1.0, 1.0)) : Value();
  }

  void save(ByteWriter& out) const {
    x.save(out);
    y.save(out);
    out.f64(products);
  }

  void restore(ByteReader& in) {
    x.restore(in);
    y.restore(in);
    products = in.f64();
  }
};

// Seconds since `origin` against values: seconds since 1970 would use up a double's digits.
struct Trend {
  Time origin = 0;
  Pairs pairs;

  void lift(Arguments arguments, Moment moment) {
    if (const Value number = to_number(arguments[0]); !number.is_null()) {
      combine({moment.time(), {{1, 0, 0}, {1, number.number(), 0}, 0}});
    }
  }

  void combine(const Trend& later) {
    if (pairs.x.count == 0) {
      *this = later;
      return;
    }
    Pairs moved = later.pairs;
    moved.x.mean += to_seconds(later.origin - origin);
    pairs.combine(moved);
  }

  Value slope() const {
    return pairs.x.squares > 0 ? Value::real(pairs.products / pairs.x.squares) : Value();
  }

  void save(ByteWriter& out) const {
    out.i64(origin);
    pairs.save(out);
  }

  void restore(ByteReader& in) {
    origin = read_finite_time(in);
    pairs.restore(in);
  }
};

}  // namespace

void add_statistics(Functions& functions) {
  functions["variance"] = make_function<Spread>({.state = "spread"}, &Spread::variance);
  functions["stddev"] = make_function<Spread>({.state = "spread"}, &Spread::stddev);
  functions["corr"] = make_function<Pairs>({.arguments = 2}, &Pairs::correlation);
  functions["slope"] = make_function<Trend>({}, &Trend::slope);
}

}  // namespace weir::window
