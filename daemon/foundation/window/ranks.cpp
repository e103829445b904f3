// median, percentile and approx_percentile.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "base/value_text.h"
#include "window/function.h"
#include "window/ranked_numbers.h"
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

// A slice only gathers its numbers, and a result sorts them. A total that is used again ranks them
// instead, and from then on pays only for those that enter and leave.
class AllNumbers {
 public:
  static AggregateProperties properties() {
    return {.state = "numbers", .storage = AggregateProperties::Storage::kGrowing};
  }

  AllNumbers() { clear(); }

  void lift(Arguments arguments, Moment /*moment*/) {
    if (const Value number = to_number(arguments[0]); !number.is_null()) {
      add(number.number());
    }
  }

  void combine(const AllNumbers& later) {
    std::vector<double>& numbers = many().numbers;
    later.for_each_run([&](Run run) { numbers.insert(numbers.end(), run.begin(), run.end()); });
  }

  void invert(const AllNumbers& earliest) {
    RankedNumbers& ranked = rank();
    if (earliest.many_) {
      std::ranges::sort(earliest.many_->numbers);
    }
    earliest.for_each_run([&](Run run) { ranked.remove(run); });
  }

  Value percentile(double share, Arena& /*arena*/) const {
    if (size() == 0) {
      return {};
    }
    const Position position(share, size());
    return position.between(at_rank(position.below), at_rank(position.above));
  }

  void clear() {
    for (Unaligned<double>& place : few_) {
      place.set(kUnused);
    }
    if (many_) {
      many_->numbers.clear();
      many_->ranked.reset();
      many_->sorted = 0;
    }
  }
  std::size_t owned_bytes() const { return size() * sizeof(double); }

  void save(ByteWriter& out) const {
    out.count(size());
    for_each_run([&](Run run) {
      for (const double number : run) {
        out.f64(number);
      }
    });
  }

  void restore(ByteReader& in) {
    for (std::size_t left = in.count(sizeof(double)); left > 0; --left) {
      const double number = in.f64();
      if (!std::isfinite(number)) {
        in.fail();
        return;
      }
      add(number);
    }
  }

 private:
  using Run = std::span<const double>;
  static constexpr double kUnused = std::numeric_limits<double>::quiet_NaN();

  struct Many {
    std::vector<double> numbers;
    std::unique_ptr<RankedNumbers> ranked;
    std::size_t sorted = 0;  // How many numbers there were when a result sorted them.
  };

  static bool is_unused(const Unaligned<double>& place) { return std::isnan(place.get()); }

  std::size_t size() const {
    if (many_) {
      return many_->numbers.size() + (many_->ranked ? many_->ranked->size() : 0);
    }
    return static_cast<std::size_t>(std::ranges::find_if(few_, is_unused) - few_.begin());
  }

  template <typename Visit>
  void for_each_run(const Visit& visit) const {
    if (!many_) {
      for (const Unaligned<double>& place : std::span(few_).first(size())) {
        visit(std::array{place.get()});
      }
      return;
    }
    visit(many_->numbers);
    if (many_->ranked) {
      std::ranges::for_each(many_->ranked->blocks(), visit);
    }
  }

  void add(double number) {
    if (!many_ && size() < few_.size()) {
      few_[size()].set(number);
    } else {
      many().numbers.push_back(number);
    }
  }

  Many& many() const {
    if (!many_) {
      auto made = std::make_unique<Many>();
      for_each_run([&](Run run) { made->numbers.push_back(run.front()); });
      many_ = std::move(made);
    }
    return *many_;
  }

  RankedNumbers& rank() const {
    constexpr std::size_t kSpareNumbers = 64;
    auto& [numbers, ranked, sorted] = many();
    if (!ranked) {
      ranked = std::make_unique<RankedNumbers>();
    }
    std::ranges::sort(numbers);
    ranked->add(numbers);
    // The next slice's numbers do not need the room of a whole window.
    if (numbers.size() > std::max(kSpareNumbers, ranked->size() / 2)) {
      numbers = std::vector<double>();
    }
    numbers.clear();
    return *ranked;
  }

  // Adding zero makes the two zeros one, so that their order does not show.
  double at_rank(std::uint64_t place) const {
    auto& [numbers, ranked, sorted] = many();
    if (!ranked && sorted == 0) {
      std::ranges::sort(numbers);
      sorted = numbers.size();
    }
    const auto index = static_cast<std::size_t>(place);
    return (!ranked && sorted == numbers.size() ? numbers[index] : rank().at(index)) + 0.0;
  }

  // The numbers of a slice of one record need no allocation. Once there is `many_`, it has them
  // all. Their order means nothing.
  std::array<Unaligned<double>, 2 * sizeof(void*) / sizeof(double)> few_;
  mutable std::unique_ptr<Many> many_;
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
