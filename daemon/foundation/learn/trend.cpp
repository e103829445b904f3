#include "learn/trend.h"

#include <utility>

namespace weir::learn {
namespace {

// Weights fade over this share of the way ahead, but over no fewer than about ten readings.
constexpr double kLookBack = 0.25;
constexpr double kLeastKeptWeight = 0.9;
constexpr std::uint64_t kWildReadingsLeftOut = 4;

}  // namespace

std::optional<double> Trend::expect(Time time) const { return line_.at(to_seconds(time - last_)); }

void Trend::learn(double value, Time time, Duration ahead) {
  const double elapsed = readings_++ == 0 ? 0 : to_seconds(std::max<Duration>(time - last_, 0));
  last_ = time;
  const double memory = kLookBack * to_seconds(ahead);
  const double kept = std::max(memory / std::max(memory + elapsed, kTiny), kLeastKeptWeight);
  line_.pass(elapsed, kept);
  candidate_.pass(elapsed, kept);

  const std::optional<double> expected = line_.at(0);
  switch (expected ? guard_.judge(value - *expected, kWildReadingsLeftOut)
                   : Guard::Verdict::kFits) {
    case Guard::Verdict::kFits:
      candidate_ = {};
      line_.add(value);
      break;
    case Guard::Verdict::kWild:
      candidate_.add(value);
      break;
    case Guard::Verdict::kChanged:
      line_ = std::exchange(candidate_, {});
      line_.add(value);
      break;
  }
}

void Trend::Line::pass(double seconds, double kept_weight) {
  mean_time -= seconds;
  weight *= kept_weight;
  time_squares *= kept_weight;
  products *= kept_weight;
}

void Trend::Line::add(double value) {
  const double time_off = -mean_time;
  const double value_off = value - mean_value;
  const double old_share = weight / (weight + 1);
  weight += 1;
  mean_time *= old_share;
  mean_value += value_off / weight;
  time_squares += time_off * time_off * old_share;
  products += time_off * value_off * old_share;
}

std::optional<double> Trend::Line::at(double seconds) const {
  if (time_squares < kTiny) {
    return std::nullopt;
  }
  return mean_value + (products / time_squares * (seconds - mean_time));
}

}  // namespace weir::learn
