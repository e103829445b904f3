#include "engine/outages.h"

#include <algorithm>
#include <ranges>

namespace weir::engine {
namespace {

// While input waits at the broker, listening stops and starts many times a second.
constexpr Duration kShortestBreak = kSecond;

}  // namespace

void Outages::add(Time from, Time until) {
  if (until <= from) {
    return;
  }
  if (!outages_.empty() && from - outages_.back().until < kShortestBreak) {
    outages_.back().until = until;
    outages_.back().length += until - from;
    return;
  }
  if (outages_.size() == kMost) {
    outages_[1].from = outages_[0].from;
    outages_[1].length += outages_[0].length;
    outages_.erase(outages_.begin());
  }
  outages_.push_back({from, until, until - from});
}

Duration Outages::between(Time from, Time until) const {
  Duration total = 0;
  for (const Outage& outage : outages_) {
    const Duration overlap = std::min(outage.until, until) - std::max(outage.from, from);
    total += std::clamp<Duration>(overlap, 0, outage.length);
  }
  return total;
}

Duration Outages::within_listening(Duration listened, Time until) const {
  Duration total = 0;
  for (const Outage& outage : std::views::reverse(outages_)) {
    if (outage.until > until - listened - total) {
      total += outage.length;
    }
  }
  return total;
}

void Outages::save(ByteWriter& out) const {
  out.count(outages_.size());
  for (const Outage& outage : outages_) {
    out.i64(outage.from);
    out.i64(outage.until);
    out.i64(outage.length);
  }
}

void Outages::restore(ByteReader& in) {
  outages_.resize(std::min(in.count(sizeof(Outage)), kMost));
  for (Outage& outage : outages_) {
    outage = {in.time(), in.time(), in.i64()};
    if (outage.until == kNever || outage.length < 0 || outage.from > outage.until ||
        outage.length > outage.until - outage.from) {
      in.fail();
    }
  }
}

}  // namespace weir::engine
