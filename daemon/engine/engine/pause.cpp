#include "engine/pause.h"

#include <algorithm>
#include <utility>

#include "base/hash.h"
#include "base/value_text.h"
#include "steps/kept_record.h"

namespace weir::engine {
namespace {

std::size_t bytes_of_missed(const Pause::Missed& missed) {
  constexpr std::size_t kEntryBytes = 128;
  return kEntryBytes + missed.input.size() + missed.record.size();
}

// One alert's notice must not replace another's. Where they cannot be told apart, none does.
Fingerprint with_alert_of(Fingerprint kind, const Record& notice, const Layout& layout) {
  const std::optional<Slot> alert = layout.find("alert");
  return alert && !notice.slots[*alert].is_null()
             ? kind.with(to_text(notice.slots[*alert]))
             : kind.with(static_cast<std::int64_t>(notice.header.sequence));
}

Fingerprint with_fields_of(Fingerprint kind, const Record& record, const Layout& layout) {
  for (std::size_t slot = 0; slot < record.slots.size(); ++slot) {
    if (!record.slots[slot].is_null()) {
      kind = kind.with(layout.fields()[slot].name);
    }
  }
  return kind;
}

}  // namespace

void Pause::set_order(std::optional<steps::OperatorAction> order) {
  order_ = std::move(order);
  unsaved_ = true;
}

void Pause::miss(std::string_view input, const Layout& layout, const Record& record,
                 std::string_view key_id, Time steady) {
  const Fingerprint origin = Fingerprint().with(input).with(key_id);
  const Fingerprint kind = record.header.has(kNotice)
                               ? with_alert_of(origin, record, layout)
                               : with_fields_of(origin.with(record.topic), record, layout);
  unsaved_ = true;
  if (bytes_ >= kMostMissedBytes && !missed_.contains(kind.bits())) {
    ++not_kept_;
    return;
  }
  Missed missed{++numbered_, steady, std::string(input)};
  steps::KeptRecord kept;
  kept.assign(record);
  ByteWriter out(missed.record);
  kept.save(out, layout);
  keep(kind.bits(), std::move(missed));
}

void Pause::keep(std::uint64_t kind, Missed missed) {
  if (const auto earlier = missed_.find(kind); earlier != missed_.end()) {
    bytes_ -= bytes_of_missed(earlier->second);
  }
  bytes_ += bytes_of_missed(missed);
  missed_[kind] = std::move(missed);
}

std::vector<Pause::Missed> Pause::take_missed() {
  std::vector<Missed> all;
  all.reserve(missed_.size());
  for (auto& [kind, missed] : std::exchange(missed_, {})) {
    all.push_back(std::move(missed));
  }
  std::ranges::sort(all, {}, &Missed::number);
  bytes_ = 0;
  numbered_ = not_kept_ = 0;
  unsaved_ = true;
  return all;
}

void Pause::save(Save what, const std::string& row, StateSink& rows) {
  if (!std::exchange(unsaved_, false) && what == Save::kChanged) {
    return;
  }
  if (!order_ && missed_.empty()) {
    if (what == Save::kChanged) {
      rows.erase(row);
    }
    return;
  }
  std::string bytes;
  ByteWriter out(bytes);
  out.flag(order_.has_value());
  if (order_) {
    out.text(order_->who);
    out.text(order_->why);
    out.i64(order_->at);
  }
  out.u64(not_kept_);
  out.count(missed_.size());
  for (const auto& [kind, missed] : missed_) {
    out.u64(kind);
    out.u64(missed.number);
    out.i64(missed.steady);
    out.text(missed.input);
    out.text(missed.record);
  }
  rows.put(row, bytes);
}

bool Pause::restore(std::string_view bytes) {
  ByteReader in(bytes);
  Pause read;
  if (in.flag()) {
    read.order_ = {std::string(in.text()), std::string(in.text()), in.time()};
  }
  read.not_kept_ = in.u64();
  for (std::size_t left = in.count(); left > 0 && in.ok(); --left) {
    const std::uint64_t kind = in.u64();
    Missed missed{in.u64(), in.time(), std::string(in.text()), std::string(in.text())};
    read.numbered_ = std::max(read.numbered_, missed.number);
    read.keep(kind, std::move(missed));
  }
  if (in.ok()) {
    *this = std::move(read);
  }
  return in.ok();
}

}  // namespace weir::engine
