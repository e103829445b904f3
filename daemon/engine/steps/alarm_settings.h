// An alert's waits and severity for one key: as configured, or as their expressions last gave them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/pieces.h"
#include "plan/alert.h"

namespace weir::steps {

struct Waits {
  Duration raise_after = 0;
  Duration clear_for = 0;
  std::optional<Duration> clear_after;
};

// Each call takes the alert, so that one with no expression costs a key only an empty pointer.
class AlarmSettings {
 public:
  // Until they have been worked out, no wait ends.
  bool lacks_values(const plan::Alert& alert) const { return !alert.computed.empty() && !values_; }
  // Takes a value for each of the alert's `computed`. Says whether any differs from the last.
  bool assign(const plan::Alert& alert, std::span<const Value> values);

  Waits waits(const plan::Alert& alert, std::size_t level) const {
    const plan::AlertLevel& fixed = alert.levels[level];
    return {value(alert, Kind::kFor, level).value_or(fixed.raise_after),
            value(alert, Kind::kClearFor, level).value_or(fixed.clear_for), alert.clear_after};
  }
  std::optional<Duration> missing(const plan::Alert& alert) const {
    return alert.missing ? alert.missing : value(alert, Kind::kMissing);
  }
  std::optional<Duration> repeat(const plan::Alert& alert) const {
    return alert.repeat ? alert.repeat : value(alert, Kind::kRepeat);
  }
  plan::Severity severity(const plan::Alert& alert, plan::Severity fixed) const {
    const std::optional<std::int64_t> computed = value(alert, Kind::kSeverity);
    return computed ? static_cast<plan::Severity>(*computed) : fixed;
  }

  // An edit of any of the expressions leaves the values behind.
  void save(const plan::Alert& alert, PieceWriter& pieces) const;
  void restore(const plan::Alert& alert, PieceReader& pieces);
  // Besides the object itself.
  std::size_t bytes() const;

 private:
  using Kind = plan::AlertSetting::Kind;
  using Values = std::vector<std::optional<std::int64_t>>;

  // Nothing if the setting is no expression, or is unknown.
  std::optional<std::int64_t> value(const plan::Alert& alert, Kind kind,
                                    std::size_t level = 0) const {
    return alert.computed.empty() ? std::nullopt : computed_value(alert, kind, level);
  }
  std::optional<std::int64_t> computed_value(const plan::Alert& alert, Kind kind,
                                             std::size_t level) const;

  std::unique_ptr<Values> values_;
};

}  // namespace weir::steps
