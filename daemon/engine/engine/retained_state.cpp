// The retained notices as they are stored.
#include <algorithm>
#include <ranges>

#include "engine/alert_board.h"
#include "engine/retained_notices.h"

namespace weir::engine {
namespace {

Fingerprint uses_piece() {
  static const Fingerprint name = Fingerprint().with("retained notices");
  return name;
}

template <typename Uses>
auto uses_of(const Uses& uses, const Key& key) {
  return std::pair(uses.lower_bound({key.number}), uses.lower_bound({key.number + 1}));
}

}  // namespace

void RetainedNotices::save(StateSink& rows) const {
  std::string bytes;
  ByteWriter out(bytes);
  out.flag(untraced_);
  out.count(brokers_.size());
  for (std::size_t broker = 0; broker < brokers_.size(); ++broker) {
    out.text(world_.plan.brokers[broker].name);
    out.choice(brokers_[broker].trust);
    out.u64(brokers_[broker].swept_keys);
  }
  rows.put(RowName{RowKind::kRetained}.text(), bytes);
}

bool RetainedNotices::restore(std::string_view bytes) {
  const std::vector<plan::Broker>& brokers = world_.plan.brokers;
  ByteReader in(bytes);
  untraced_ = in.flag();
  for (std::size_t left = in.count(); left > 0; --left) {
    const auto broker = std::ranges::find(brokers, in.text(), &plan::Broker::name);
    const BrokerState state{in.choice(Trust::kUnread), in.u64()};
    if (broker != brokers.end()) {
      brokers_[static_cast<std::size_t>(broker - brokers.begin())] = state;
    }
  }
  restored_ = true;
  return in.ok();
}

void RetainedNotices::save(const Key& key, PieceWriter& pieces) const {
  const auto range = uses_of(uses_, key);
  if (range.first == range.second) {
    return;
  }
  pieces.piece(uses_piece(), [&](ByteWriter& out) {
    out.count(static_cast<std::size_t>(std::distance(range.first, range.second)));
    std::for_each(range.first, range.second, [&](const Uses::value_type& entry) {
      const Use& use = entry.second;
      out.u64(entry.first.alert);
      out.u64(entry.first.place);
      out.flag(use.owner.raised);
      out.text(use.topic);
      out.text(use.payload);
      out.u64(use.hash);
      out.i64(use.at);
      out.u64(use.order);
    });
  });
}

// A use whose alert or output is gone is passed over.
void RetainedNotices::restore(Key& key, PieceReader& pieces) {
  pieces.piece(uses_piece(), [&](ByteReader& in) {
    for (std::size_t left = in.count(); left > 0; --left) {
      const auto handle = handles_.find(in.u64());
      const auto place = places_.find(in.u64());
      Use use{.owner = {.key = &key, .raised = in.flag()},
              .topic = std::string(in.text()),
              .payload = std::string(in.text()),
              .hash = in.u64(),
              .at = in.time(),
              .order = in.u64()};
      if (in.ok() && use.at != kNever && check_topic(use.topic) && place != places_.end() &&
          handle != handles_.end() && &handle->second->pipeline() == key.pipeline) {
        use.owner.handle = handle->second;
        use.place = &place->second;
        insert(std::move(use));
      }
    }
  });
}

void RetainedNotices::restored() {
  if (std::exchange(restored_, true)) {
    return;
  }
  for (const AlertHandle& handle : board_.handles()) {
    for (Key& key : handle.pipeline().keys()) {
      const steps::Occurrence* occurrence = handle.alarm(key).occurrence();
      if (occurrence != nullptr && occurrence->announced) {
        ask(handle, key, Resend::kRepeat, [&](Publication& notice, const Place& place) {
          note(notice, expected_, place);
          return false;
        });
      }
    }
  }
  // An alarm cannot be asked what became of its notice in a later pipeline, or behind a throttle.
  untraced_ = std::ranges::any_of(places_, [&](const auto& entry) {
    return std::ranges::none_of(board_.handles(), [&](const AlertHandle& handle) {
      return handle.can_resend() && &handle.pipeline().plan() == entry.second.pipeline;
    });
  });
}

std::size_t RetainedNotices::bytes(const Key& key) const {
  // The nodes of the two trees, and the allocator's own words.
  constexpr std::size_t kUseBytes = 320;
  std::size_t bytes = 0;
  for (auto [use, end] = uses_of(uses_, key); use != end; ++use) {
    bytes += kUseBytes + use->second.topic.size() + use->second.payload.size();
  }
  return bytes;
}

}  // namespace weir::engine
