// median, percentile and approx_percentile.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <vector>

#include "base/check.h"
#include "base/value_text.h"
#include "window/function.h"
#include "window/sorted.h"

namespace weir::window {
namespace {

// Where a percentile lies among `count` values in order: between two, counted from 0.
struct Position {
  Position(double share, std::uint64_t count) {
    const double exact = share * static_cast<double>(count - 1);
    below = std::min(static_cast<std::uint64_t>(exact), count - 1);
    above = std::min(below + 1, count - 1);
    fraction = exact - static_cast<double>(below);
  }

  Value between(double low, double high) const {
    return Value::real(fraction == 0 ? low : low + ((high - low) * fraction));
  }

  std::uint64_t below;
  std::uint64_t above;
  double fraction;
};

struct AllNumbers {
  static AggregateProperties properties() {
    return {.state = "numbers", .storage = AggregateProperties::Storage::kGrowing};
  }

  mutable std::vector<double> numbers;  // Their order means nothing.

  void lift(Arguments arguments, Moment /*moment*/) {
    if (const Value number = to_number(arguments[0]); !number.is_null()) {
      numbers.push_back(number.number());
    }
  }

  void combine(const AllNumbers& later) {
    numbers.insert(numbers.end(), later.numbers.begin(), later.numbers.end());
  }

  void invert(const AllNumbers& earliest) {
    if (earliest.numbers.empty()) {
      return;
    }
    sort();
    earliest.sort();
    auto kept = std::ranges::lower_bound(numbers, earliest.numbers.front());
    auto next = kept;
    for (const double leaving : earliest.numbers) {
      while (next != numbers.end() && *next < leaving) {
        *kept++ = *next++;
      }
      check(next != numbers.end(), "only numbers that a total has can leave it");
      ++next;
    }
    numbers.erase(kept, next);
  }

  // A running total is in order but for its latest numbers, so this is mostly one quick pass.
  void sort() const {
    const auto rest = std::ranges::is_sorted_until(numbers);
    std::sort(rest, numbers.end());
    std::ranges::inplace_merge(numbers, rest);
  }

  // Adding zero makes the two zeros one, so that their order does not show.
  Value percentile(double share, Arena& /*arena*/) const {
    if (numbers.empty()) {
      return {};
    }
    sort();
    const Position position(share, numbers.size());
    return position.between(numbers[static_cast<std::size_t>(position.below)] + 0.0,
                            numbers[static_cast<std::size_t>(position.above)] + 0.0);
  }

  void clear() { numbers.clear(); }
  std::size_t owned_bytes() const { return numbers.size() * sizeof(double); }

  void save(ByteWriter& out) const {
    out.count(numbers.size());
    for (const double number : numbers) {
      out.f64(number);
    }
  }

  void restore(ByteReader& in) {
    numbers.resize(in.count(sizeof(double)));
    for (double& number : numbers) {
      number = in.f64();
      if (!std::isfinite(number)) {
        in.fail();
      }
    }
  }
};

// A histogram whose bins are doubles with their last `dropped` bits cut off: as few as leaves at
// most kBins in use. So it is exact for few different values, a wild one costs one bin, and the
// outcome does not depend on the order of records or merges.
struct Histogram {
  static constexpr std::size_t kBins = 1024;
  static constexpr std::uint64_t kSign = std::uint64_t{1} << 63;

  struct Bin {
    std::uint64_t key = 0;
    std::uint64_t count = 0;

    bool operator<(const Bin& other) const { return key < other.key; }
  };

  static AggregateProperties properties() {
    return {.state = "histogram",
            .storage = AggregateProperties::Storage::kBounded,
            .most_owned_bytes = kBins * sizeof(Bin)};
  }

  // Keys are in the order of their numbers.
  static std::uint64_t key_of(double number) {
    const auto bits = std::bit_cast<std::uint64_t>(number + 0.0);
    return (bits & kSign) != 0 ? ~bits : bits | kSign;
  }
  static double number_of(std::uint64_t key) {
    return std::bit_cast<double>((key & kSign) != 0 ? key & ~kSign : ~key);
  }

  std::vector<Bin> bins;
  unsigned dropped = 0;

  void lift(Arguments arguments, Moment /*moment*/) {
    const Value number = to_number(arguments[0]);
    if (number.is_null()) {
      return;
    }
    const Bin bin{key_of(number.number()) >> dropped, 1};
    const auto found = std::ranges::lower_bound(bins, bin.key, {}, &Bin::key);
    if (found != bins.end() && found->key == bin.key) {
      ++found->count;
      return;
    }
    const auto place = found - bins.begin();
    if (bins.size() == kBins) {
      bins.reserve(kBins + 1);  // Rather than twice as much.
    }
    bins.insert(bins.begin() + place, bin);
    fit();
  }

  void combine(const Histogram& later) {
    if (later.dropped > dropped) {
      coarsen(later.dropped - dropped);
    }
    merge_sorted(bins, later.bins,
                 [&](Bin bin) { return Bin{bin.key >> (dropped - later.dropped), bin.count}; });
    coarsen(0);
    fit();
  }

  void fit() {
    while (bins.size() > kBins) {
      coarsen(1);
    }
  }

  // Drops more bits, and joins the bins that are then equal.
  void coarsen(unsigned bits) {
    dropped += bits;
    std::size_t kept = 0;
    for (const Bin bin : bins) {
      if (kept > 0 && bins[kept - 1].key == bin.key >> bits) {
        bins[kept - 1].count += bin.count;
      } else {
        bins[kept++] = {bin.key >> bits, bin.count};
      }
    }
    bins.resize(kept);
  }

  // The middle of the bin that has the value of that rank, except that zero stays zero.
  double at_rank(std::uint64_t rank) const {
    auto bin = bins.begin();
    for (; bin + 1 != bins.end() && rank >= bin->count; ++bin) {
      rank -= bin->count;
    }
    const std::uint64_t first = bin->key << dropped;
    return first == kSign ? 0 : number_of(first | ((std::uint64_t{1} << dropped) / 2));
  }

  Value percentile(double share, Arena& /*arena*/) const {
    std::uint64_t count = 0;
    for (const Bin& bin : bins) {
      count += bin.count;
    }
    if (count == 0) {
      return {};
    }
    const Position position(share, count);
    return position.between(at_rank(position.below), at_rank(position.above));
  }

  void clear() {
    bins.clear();
    dropped = 0;
  }
  std::size_t owned_bytes() const { return bins.size() * sizeof(Bin); }

  void save(ByteWriter& out) const {
    out.u8(static_cast<std::uint8_t>(dropped));
    out.count(bins.size());
    for (const Bin& bin : bins) {
      out.u64(bin.key);
      out.u64(bin.count);
    }
  }

  void restore(ByteReader& in) {
    constexpr unsigned kMostDropped = 64 - std::countr_zero(kBins);
    constexpr std::uint64_t kMostCounted = std::uint64_t{1} << 48;
    dropped = in.u8();
    bins.resize(in.count(sizeof(Bin)));
    bool sound = dropped <= kMostDropped && bins.size() <= kBins;
    for (Bin& bin : bins) {
      bin = {in.u64(), in.u64()};
      sound = sound && bin.key <= ~std::uint64_t{0} >> dropped && bin.count < kMostCounted;
    }
    if (!sound || !std::ranges::is_sorted(bins, {}, &Bin::key)) {
      in.fail();
    }
  }
};

template <typename State>
auto percentile_function(double share, std::size_t constants = 0, Binder binder = {}) {
  AggregateProperties properties = State::properties();
  properties.least_constants = constants;
  properties.most_constants = constants;
  const auto lower = [share](const State& state, const Extent& /*extent*/, Arena& arena) {
    return state.percentile(share, arena);
  };
  return make_function<State>(properties, lower, std::move(binder));
}

template <typename State>
AggregateFunction::Bound bind_share(Arguments constants, Duration /*hold*/) {
  const Value share = constants[0];
  if (!share.is_number() || share.number() < 0 || share.number() > 1) {
    return Error{"a percentile is a number from 0 to 1, such as 0.95"};
  }
  return percentile_function<State>(share.number());
}

}  // namespace

void add_ranks(Functions& functions) {
  functions["median"] = percentile_function<AllNumbers>(0.5);
  functions["percentile"] = percentile_function<AllNumbers>(0.5, 1, bind_share<AllNumbers>);
  functions["approx_percentile"] = percentile_function<Histogram>(0.5, 1, bind_share<Histogram>);
}

}  // namespace weir::window
