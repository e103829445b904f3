// A plan that runs many variants of one alert side by side, and nothing that they do not need.
//
// The variants take the alert's place in its step, so messages are read, decoded and brought that
// far once for all of them. Where it changes no notice, they are also spared each record that gives
// all their conditions the same answers as the one before it. Most records of most keys are such.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"
#include "engine/sink.h"
#include "plan/plan.h"

namespace weir::explain {

// One level of an alert. It borrows from its plan.
struct TunedAlert {
  // `severity` names the level; by default it is the lowest.
  static Result<TunedAlert> find(const plan::Plan& plan, std::string_view name,
                                 const std::optional<std::string>& severity);

  const plan::AlertLevel& level() const { return alert->levels[level_index]; }
  // A `clear` that leaves a band of this width below the limit in `when`. None unless that is one
  // comparison.
  std::optional<std::string> clear_with_band(double width) const;

  const plan::Plan* plan = nullptr;
  const plan::Pipeline* pipeline = nullptr;
  const plan::Alert* alert = nullptr;
  std::size_t step = 0;
  std::size_t level_index = 0;
};

// What is not given stays as it is written.
struct AlertVariant {
  std::optional<Duration> raise_after;
  std::optional<Duration> clear_for;
  std::optional<std::string> clear;
  // It is raised exactly while `when` is true, and its notices have a `margin`.
  bool is_bare = false;
};

// The variants are never raised by silence, and give no reminders.
Result<std::shared_ptr<const plan::Plan>> plan_of_variants(const TunedAlert& tuned,
                                                           std::span<const AlertVariant> variants);

// What such a plan publishes.
struct VariantNotice {
  // None for anything else.
  static std::optional<VariantNotice> read(const engine::Publication& publication);

  std::size_t variant = 0;
  bool is_raise = false;
  std::optional<double> margin;  // How far the reading was from the limit.
};

}  // namespace weir::explain
