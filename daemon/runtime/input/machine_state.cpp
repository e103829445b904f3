// A machine as a snapshot, and back.
#include <fmt/core.h>

#include <utility>

#include "base/bytes.h"
#include "input/machine.h"

namespace weir::input {
namespace {

using store::Section;

constexpr std::string_view kConfigurationRow = "configuration";
constexpr std::string_view kStampRow = "stamp";
constexpr std::string_view kQuarantineRow = "quarantine";
constexpr std::string_view kLossesRow = "losses";
constexpr std::string_view kDowntimeRow = "downtime";

class EngineRows final : public engine::StateSink {
 public:
  explicit EngineRows(store::Rows& rows) : rows_(rows) {}

  void put(std::string_view name, std::string_view bytes) override {
    rows_.add({Section::kEngine, name, bytes});
  }
  void erase(std::string_view name) override { rows_.add({Section::kEngine, name, std::nullopt}); }

 private:
  store::Rows& rows_;
};

}  // namespace

bool Machine::restore(const store::Snapshot& snapshot,
                      std::optional<std::string_view> configuration) {
  const WhereaboutsScope scope({.phase = Whereabouts::Phase::kRestoring});
  sound_ = true;
  next_ = {snapshot.position};
  std::string_view expanded;
  std::string_view quarantine;
  std::optional<Stamp> stamp;
  bool readable = outbox_.restore(snapshot.rows);
  snapshot.rows.for_each([&](const store::Row& row) {
    if (row.section == Section::kRedelivery) {
      readable = deliveries_.restore(row) && readable;
    } else if (row.section == Section::kService && row.name == kConfigurationRow) {
      expanded = row.bytes.value_or("");
    } else if (row.section == Section::kService && row.name == kQuarantineRow) {
      quarantine = row.bytes.value_or("");
    } else if (row.section == Section::kService && row.name == kStampRow) {
      ByteReader reader(row.bytes.value_or(""));
      stamp = Stamp{reader.i64(), reader.i64()};
    } else if (row.section == Section::kService && row.name == kLossesRow) {
      readable = losses_.restore(row.bytes.value_or("")) && readable;
    } else if (row.section == Section::kService && row.name == kDowntimeRow) {
      readable = downtime_.restore(row.bytes.value_or("")) && readable;
    }
  });
  if (!alarm_log_.restore(snapshot.rows)) {
    report("some entries of the alarm log in the snapshot are damaged, and left out");
  }
  if (!readable) {
    report("some queued outputs or redelivery records in the snapshot are damaged, and left out");
  }
  if (!quarantine_.restore(quarantine)) {
    report("the snapshot's list of quarantined plugins is damaged");
  }
  const std::shared_ptr<const plan::Plan> saved = plan_of(configuration.value_or(expanded));
  if (!stamp || !is_plausible(*stamp) || !restore_engine(snapshot.rows, saved ? saved : offered_)) {
    report("the snapshot's pipelines cannot be restored; they start empty");
    engine_.reset();
    return false;
  }
  if (!quarantine.empty()) {
    engine_->quarantine(quarantine_.stopped_in(engine_->plan()));
    release_quarantines();  // The plan may stand in for the one that was saved.
  }
  now_ = engine_->now().steady > stamp->steady ? engine_->now() : *stamp;
  return sound_;
}

bool Machine::restore_engine(const store::Rows& rows, std::shared_ptr<const plan::Plan> plan) {
  if (!plan) {
    return false;
  }
  engine_ = std::make_unique<engine::Engine>(std::move(plan), *sink_);
  std::size_t failures = 0;
  std::string cause;
  rows.for_each([&](const store::Row& row) {
    if (row.section != Section::kEngine || !row.bytes) {
      return;
    }
    if (const Status restored = engine_->restore(row.name, *row.bytes); !restored) {
      ++failures;
      cause = restored.error().message;
    }
  });
  if (failures > 0) {
    report(fmt::format("{} rows of the snapshot are left out: {}", failures, cause));
  }
  const Status restored = engine_->restored();
  if (!restored) {
    report(restored.error().message);
  }
  return static_cast<bool>(restored);
}

store::Snapshot Machine::save(bool full) {
  check(full || !needs_full_save_, "a reload is followed by a full snapshot");
  needs_full_save_ = false;
  store::Snapshot snapshot{.position = next_.position, .full = full};
  if (full) {
    snapshot.rows.add({Section::kService, kConfigurationRow, engine_->plan().expanded});
    if (const std::string faults = quarantine_.save(); !faults.empty()) {
      snapshot.rows.add({Section::kService, kQuarantineRow, faults});
    }
    deliveries_.forget_brokers_unless(
        [&](std::string_view broker) { return broker_index(broker).has_value(); });
  }
  std::string stamp;
  ByteWriter writer(stamp);
  writer.i64(now_.steady);
  writer.i64(now_.wall);
  snapshot.rows.add({Section::kService, kStampRow, stamp});
  snapshot.rows.add({Section::kService, kLossesRow, losses_.save()});
  snapshot.rows.add({Section::kService, kDowntimeRow, downtime_.save()});

  EngineRows engine_rows(snapshot.rows);
  engine_->save(full ? engine::Save::kAll : engine::Save::kChanged, engine_rows);
  deliveries_.save(full, snapshot.rows);
  outbox_.save(full, snapshot.rows);
  alarm_log_.save(full, snapshot.rows);
  return snapshot;
}

store::Snapshot Machine::copy() {
  store::Snapshot snapshot = save(true);
  needs_full_save_ = true;
  return snapshot;
}

bool Machine::replace(const store::Snapshot& snapshot) {
  engine_.reset();
  deliveries_ = {};
  losses_ = {};
  downtime_ = {};
  outbox_.clear();
  alarm_log_.drop_unconfirmed();
  needs_full_save_ = true;
  // Another node's text names its own files, so the offered plan stands in for it.
  const bool sound = restore(snapshot, offered_->expanded);
  std::erase_if(tapped_,
                [&](const auto& name) { return !engine_ || !engine_->set_tapped(name, true); });
  return sound;
}

}  // namespace weir::input
