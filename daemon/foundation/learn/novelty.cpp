#include "learn/novelty.h"

#include <algorithm>
#include <cmath>

namespace weir::learn {
namespace {

// A single reading has the narrowest margin, as its range is the widest and the best known.
constexpr double kValueMarginShare = 1.0 / 3;
// A step must beat the others by this share of the range of values, or a smooth signal would alarm
// at every twitch.
constexpr double kLeastStep = 0.15;
// A stretch is judged once the signal is this many times as long.
constexpr std::size_t kStretchesToJudge = 3;
// A signal forgets its level after this many times (its variance / the variance of its steps)
// readings.
constexpr double kSettlings = 4;
// Until it has settled this many times, a signal has hardly begun to show its range.
constexpr double kSettledAfter = 8;

double share_beyond(const Range& range, double value, double slack) {
  // Keeps rounding from looking like news in a signal that never moves.
  const double blur = (std::abs(value) * 1e-12) + kTiny;
  return (range.beyond(value) - slack - blur) / std::max({range.width(), slack, blur});
}

}  // namespace

std::optional<double> Novelty::score(double value) const {
  return readings() < kWarmUp ? std::nullopt : std::optional(rest_.score(surprise(value)));
}

void Novelty::learn(double value) {
  if (readings() < kWarmUp) {
    history_.push(value);
    if (readings() == kWarmUp) {
      end_warm_up();
    }
    return;
  }
  rest_.learn(surprise(value));
  const bool wild = Glitches::is_wild(value, values_.range(), resolution_);
  const double last = history_.ago(0);
  if (resolution_ == 0) {
    resolution_ = std::abs(value - last);
  }
  absorb(glitches_.withholds(value, wild, readings()) ? last : value);
}

double Novelty::surprise(double value) const {
  const Range& normal = values_.range();
  // An event stays in the stretches after it is over. So while the detector rests after an alarm,
  // only a single reading can raise another.
  const double stretches = rest_.resting() ? std::min(pending_, 1.0) : pending_;
  if (Glitches::is_wild(value, normal, resolution_) &&
      glitches_.is_familiar(value, normal, readings() - std::min(readings(), kHorizon))) {
    return stretches;
  }
  const double level = share_beyond(normal, value, noise());
  const double step = share_beyond(steps_.range(), value - history_.ago(0),
                                   std::max(noise(), kLeastStep * normal.width()));
  return std::max({stretches, level / (kValueMarginShare * tuning_.level * doubt(1, settling())),
                   step / (tuning_.movement * doubt(1, 0))});
}

// A range that rests on few independent values says little, so its margin is widened.
double Novelty::doubt(std::size_t span, double settling) const {
  const double apart = std::max(static_cast<double>(span), settling);
  const auto seen = static_cast<double>(std::min(readings(), kHorizon));
  const double unsettled = kSettledAfter * settling / seen;
  return 1 + (tuning_.few * apart / seen) + (unsettled * unsettled);
}

// About how many readings the signal takes to get from one level to an unrelated one. This is what
// keeps a slowly wandering signal quiet when it wanders somewhere new.
double Novelty::settling() const {
  return kSettlings * variance_ / std::max(step_variance_, kTiny);
}

double Novelty::noise() const { return std::max(resolution_, tuning_.noise * usual_step_); }

// Only now can the first readings be told from glitches among them.
void Novelty::end_warm_up() {
  std::array<double, kWarmUp> first{};
  for (std::size_t i = 0; i < first.size(); ++i) {
    first[i] = history_.ago(first.size() - 1 - i);
  }
  std::array sorted = first;
  std::ranges::sort(sorted);
  constexpr std::size_t kTail = kWarmUp / 20;
  const Range core{sorted[kTail], sorted[kWarmUp - 1 - kTail]};
  origin_ = sorted[kWarmUp / 2];
  history_ = {};
  double last = *std::ranges::find_if(first, [&](double each) { return core.beyond(each) <= 0; });
  for (const double value : first) {
    if (!glitches_.withholds(value, Glitches::is_wild(value, core, resolution_), readings())) {
      last = value;
    }
    absorb(last);
  }
  pending_ = 0;
}

void Novelty::absorb(double value) {
  const double step = readings() == 0 ? 0 : value - history_.ago(0);
  history_.push(value);
  if (step != 0 && (resolution_ == 0 || std::abs(step) < resolution_)) {
    resolution_ = std::abs(step);
  }
  values_.learn(value, kHorizon);
  steps_.learn(step, kHorizon);
  // An average would take ages to lose a huge value, so each is bounded by a range, which forgets.
  const auto average = [&](double& mean, double next, Range bounds, std::uint64_t horizon) {
    blend(mean, next, readings(), horizon);
    mean = std::max(std::min(mean, bounds.high), bounds.low);
  };
  const double width = values_.range().width();
  const double widest_step = steps_.range().width();
  average(mean_, value, values_.range(), kHorizon);
  average(variance_, (value - mean_) * (value - mean_), {0, width * width}, kHorizon);
  average(step_variance_, step * step, {0, widest_step * widest_step}, kHorizon);
  average(usual_step_, std::abs(step), {0, widest_step}, kHorizon / 8);

  pending_ = 0;
  for (std::size_t i = 0; i < kSpans.size(); ++i) {
    pending_ = std::max(pending_, look_at_stretch(stretches_[i], kSpans[i]));
  }
  for (std::size_t i = 0; i < kGrains.size(); ++i) {
    pending_ = std::max(pending_, look_at_shape(shapes_[i], kGrains[i]));
  }
}

double Novelty::look_at_stretch(Stretch& stretch, std::size_t span) {
  const std::size_t every = span / kLooks;
  if (readings() < span || readings() % every != 0) {
    return 0;
  }
  Range range;
  double sum = 0;
  double path = 0;
  for (std::size_t age = 0; age < span; ++age) {
    const double value = history_.ago(age);
    range.include(value);
    sum += value;
    path += age == 0 ? 0 : std::abs(value - history_.ago(age - 1));
  }
  const double noise_of_sum = std::max(
      2 * resolution_, 2 * tuning_.noise * usual_step_ * std::sqrt(static_cast<double>(span)));
  const std::uint64_t horizon = kHorizon / every;
  const double level = std::max({stretch.lowest.take(range.low, noise(), horizon),
                                 stretch.highest.take(range.high, noise(), horizon),
                                 stretch.mean.take(sum, noise_of_sum, horizon)});
  const double movement = stretch.roughness.take(path, noise_of_sum, horizon);
  if (readings() < kStretchesToJudge * span) {
    return 0;
  }
  return std::max(level / tuning_.level, movement / tuning_.movement) / doubt(span, settling());
}

double Novelty::look_at_shape(Shapes& known, std::size_t grain) {
  Shape shape{};
  const std::size_t span = grain * shape.size();
  const std::size_t every = (grain + 1) / 2;
  if (readings() < span || readings() % every != 0) {
    return 0;
  }
  for (std::size_t point = 0; point < shape.size(); ++point) {
    double sum = 0;
    for (std::size_t i = 0; i < grain; ++i) {
      sum += history_.ago((point * grain) + i) - origin_;
    }
    shape[point] = static_cast<float>(sum / static_cast<double>(grain));
  }
  const double excess = known.take(shape, 2 * noise(), kHorizon / 2 / every);
  if (readings() < kStretchesToJudge * span) {
    return 0;
  }
  return excess / (tuning_.shape * doubt(span, settling()));
}

double Novelty::View::take(double value, double slack, std::uint64_t horizon) {
  if (waiting.count() >= waiting.items().size()) {
    envelope.learn(waiting.ago(waiting.items().size() - 1), horizon);
  }
  waiting.push(value);
  return envelope.range().empty() ? 0 : share_beyond(envelope.range(), value, slack);
}

}  // namespace weir::learn
