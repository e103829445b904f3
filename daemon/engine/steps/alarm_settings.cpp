#include "steps/alarm_settings.h"

#include <utility>

namespace weir::steps {
namespace {

Fingerprint settings_piece(const plan::Alert& alert) {
  Fingerprint name = alert.meaning.with("settings");
  for (const plan::AlertSetting& setting : alert.computed) {
    name = name.with(static_cast<std::int64_t>(setting.kind))
               .with(static_cast<std::int64_t>(setting.level))
               .with(setting.value.meaning());
  }
  return name;
}

}  // namespace

bool AlarmSettings::assign(const plan::Alert& alert, std::span<const Value> values) {
  bool changed = !values_;
  if (!values_) {
    values_ = std::make_unique<Values>(values.size());
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::optional<std::int64_t> read = plan::read_setting(alert.computed[i].kind, values[i]);
    changed = std::exchange((*values_)[i], read) != read || changed;
  }
  return changed;
}

std::optional<std::int64_t> AlarmSettings::computed_value(const plan::Alert& alert, Kind kind,
                                                          std::size_t level) const {
  const plan::AlertSetting* setting = alert.find_computed(kind, level);
  if (setting == nullptr) {
    return std::nullopt;
  }
  if (!values_) {
    return kind == Kind::kSeverity ? std::nullopt : std::optional(kLongestDuration);
  }
  return (*values_)[static_cast<std::size_t>(setting - alert.computed.data())];
}

void AlarmSettings::save(const plan::Alert& alert, PieceWriter& pieces) const {
  if (values_) {
    pieces.piece(settings_piece(alert), [&](ByteWriter& out) {
      for (const std::optional<std::int64_t> value : *values_) {
        out.i64(value.value_or(-1));
      }
    });
  }
}

void AlarmSettings::restore(const plan::Alert& alert, PieceReader& pieces) {
  if (alert.computed.empty()) {
    return;
  }
  pieces.piece(settings_piece(alert), [&](ByteReader& in) {
    values_ = std::make_unique<Values>();
    for (const plan::AlertSetting& setting : alert.computed) {
      const std::int64_t value = in.i64();
      const bool is_severity = setting.kind == Kind::kSeverity;
      if (value > (is_severity ? std::ssize(plan::kSeverityNames) - 1 : kLongestDuration) ||
          (setting.kind == Kind::kRepeat && value == 0)) {
        in.fail();
      }
      values_->push_back(value < 0 ? std::nullopt : std::optional(value));
    }
  });
}

std::size_t AlarmSettings::bytes() const {
  return values_ ? sizeof(Values) + (values_->size() * sizeof(Values::value_type)) : 0;
}

}  // namespace weir::steps
