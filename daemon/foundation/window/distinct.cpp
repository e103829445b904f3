// count_distinct and approx_distinct.
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/hash.h"
#include "window/function.h"
#include "window/sorted.h"

namespace weir::window {
namespace {

// Equal bytes for equal values, such as 1 and 1.0. They last until the next call.
const std::string& identity_of(Value value) {
  constexpr double kIntegerLimit = 0x1p63;
  if (value.is(Type::kDouble) && std::abs(value.as_double()) < kIntegerLimit &&
      std::trunc(value.as_double()) == value.as_double()) {
    value = Value::integer(static_cast<std::int64_t>(value.as_double()));
  }
  static thread_local std::string bytes;
  bytes.clear();
  ByteWriter(bytes).value(value);
  return bytes;
}

// How often each value was seen, which lets a slice be taken out again.
struct Tally {
  using Counts = absl::flat_hash_map<std::string, std::uint64_t>;
  static constexpr std::size_t kBytesAnEntry = 64;

  std::unique_ptr<Counts> counts;
  std::size_t bytes = 0;

  void add(const std::string& identity, std::uint64_t count) {
    if (!counts) {
      counts = std::make_unique<Counts>();
    }
    const auto [entry, added] = counts->try_emplace(identity, 0);
    entry->second += count;
    bytes += added ? kBytesAnEntry + identity.size() : 0;
  }

  void lift(Arguments arguments, Moment /*moment*/) { add(identity_of(arguments[0]), 1); }

  void combine(const Tally& later) {
    if (later.counts) {
      for (const auto& [identity, count] : *later.counts) {
        add(identity, count);
      }
    }
  }

  void invert(const Tally& earliest) {
    if (!earliest.counts || !counts) {
      return;
    }
    for (const auto& [identity, count] : *earliest.counts) {
      const auto entry = counts->find(identity);
      if (entry == counts->end()) {
        continue;
      }
      entry->second -= count;
      if (entry->second == 0) {
        bytes -= kBytesAnEntry + identity.size();
        counts->erase(entry);
      }
    }
  }

  std::size_t size() const { return counts ? counts->size() : 0; }
  Value lower() const { return Value::integer(static_cast<std::int64_t>(size())); }

  void clear() {
    if (counts) {
      counts->erase(counts->begin(), counts->end());
    }
    bytes = 0;
  }
  std::size_t owned_bytes() const { return bytes; }

  void save(ByteWriter& out) const {
    std::vector<std::pair<std::string_view, std::uint64_t>> sorted;
    if (counts) {
      sorted.assign(counts->begin(), counts->end());
    }
    std::ranges::sort(sorted);
    out.count(sorted.size());
    for (const auto& [identity, count] : sorted) {
      out.text(identity);
      out.u64(count);
    }
  }

  void restore(ByteReader& in) {
    for (std::size_t left = in.count(sizeof(std::uint64_t)); left > 0; --left) {
      const std::string identity(in.text());
      add(identity, in.u64());
    }
  }
};

// The least hashes of the values. How low the last of them is tells how many there were.
struct LeastHashes {
  static constexpr std::size_t kHashes = 2048;

  std::vector<std::uint64_t> hashes;

  void lift(Arguments arguments, Moment /*moment*/) {
    const std::uint64_t hash = stable_hash(identity_of(arguments[0]));
    if (hashes.size() == kHashes && hash >= hashes.back()) {
      return;
    }
    const auto place = std::ranges::lower_bound(hashes, hash) - hashes.begin();
    if (place == std::ssize(hashes) || hashes[place] != hash) {
      hashes.resize(std::min(hashes.size(), kHashes - 1));
      hashes.insert(hashes.begin() + place, hash);
    }
  }

  void combine(const LeastHashes& later) {
    merge_sorted(hashes, later.hashes, std::identity());
    const auto different = std::ranges::unique(hashes).begin() - hashes.begin();
    hashes.resize(std::min(static_cast<std::size_t>(different), kHashes));
  }

  Value lower() const {
    if (hashes.size() < kHashes) {
      return Value::integer(std::ssize(hashes));
    }
    const double share = std::max(static_cast<double>(hashes.back()) * 0x1p-64, 0x1p-48);
    return Value::integer(std::llround((kHashes - 1) / share));
  }

  void clear() { hashes.clear(); }
  std::size_t owned_bytes() const { return hashes.size() * sizeof(std::uint64_t); }

  void save(ByteWriter& out) const {
    out.count(hashes.size());
    for (const std::uint64_t hash : hashes) {
      out.u64(hash);
    }
  }

  void restore(ByteReader& in) {
    hashes.resize(in.count(sizeof(std::uint64_t)));
    std::ranges::generate(hashes, [&] { return in.u64(); });
    if (hashes.size() > kHashes || !std::ranges::is_sorted(hashes)) {
      in.fail();
    }
  }
};

}  // namespace

void add_distinct(Functions& functions) {
  functions["count_distinct"] =
      make_function<Tally>({.storage = AggregateProperties::Storage::kGrowing}, &Tally::lower);
  functions["approx_distinct"] =
      make_function<LeastHashes>({.storage = AggregateProperties::Storage::kBounded,
                                  .most_owned_bytes = LeastHashes::kHashes * sizeof(std::uint64_t)},
                                 &LeastHashes::lower);
}

}  // namespace weir::window
