#include "report/key_chart.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

namespace weir::report {
namespace {

struct ChartLine {
  std::string_view name;
  std::vector<Series::Point> points;
};

// Lines that share an axis.
struct ChartGroup {
  static constexpr std::size_t kMostLines = 4;  // The page has a style for each.

  double size() const { return std::max(std::abs(low), std::abs(high)); }
  bool fits(const ChartGroup& other) const {
    constexpr double kFactor = 4;
    const bool overlaps = low <= other.high && other.low <= high;
    const bool is_alike = size() <= kFactor * other.size() && other.size() <= kFactor * size() &&
                          (high < 0) == (other.high < 0);
    return lines.size() < kMostLines && (overlaps || is_alike);
  }

  std::vector<ChartLine> lines;
  double low = 0;
  double high = 0;
};

bool is_a_count(std::string_view name) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"n", "count", "readings", "records", "samples"});
  return std::ranges::find(kNames, name) != kNames.end();
}

// The number of readings is charted only if nothing else is.
std::vector<ChartGroup> chart_groups(const TableRecord& table, const KeyRecord& key) {
  constexpr std::size_t kMostCharts = 4;
  constexpr double kLargest = 1e300;  // Differences must not overflow.
  const bool has_only_counts = std::ranges::all_of(table.columns, is_a_count);
  std::vector<ChartGroup> groups;
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    if (key.series[column].empty() || (is_a_count(table.columns[column]) && !has_only_counts)) {
      continue;
    }
    ChartGroup own{{{table.columns[column], key.series[column].points()}}, kLargest, -kLargest};
    for (const Series::Point& point : own.lines.front().points) {
      own.low = std::clamp(point.values.min, -kLargest, own.low);
      own.high = std::clamp(point.values.max, own.high, kLargest);
    }
    const auto shared =
        std::ranges::find_if(groups, [&](const ChartGroup& group) { return group.fits(own); });
    if (shared != groups.end()) {
      shared->lines.push_back(std::move(own.lines.front()));
      shared->low = std::min(shared->low, own.low);
      shared->high = std::max(shared->high, own.high);
    } else if (groups.size() < kMostCharts) {
      groups.push_back(std::move(own));
    }
  }
  return groups;
}

// A line breaks where the time between two points is about twice the usual, or more.
Duration longest_joined_gap(const std::vector<Series::Point>& points) {
  std::vector<Duration> gaps;
  for (std::size_t i = 1; i < points.size(); ++i) {
    gaps.push_back(points[i].time - points[i - 1].time);
  }
  std::ranges::sort(gaps);
  return gaps.empty() ? 0 : gaps[(gaps.size() - 1) / 2] / 10 * 19;
}

class ChartDrawing {
 public:
  ChartDrawing(const Period& period, const ChartGroup& group)
      : period_(period),
        group_(group),
        since_(period.day_start(0)),
        until_(period.day_end(period.days() - 1)) {
    // The axis has steps of 1, 2 or 5 times a power of ten.
    const double range = std::max({group.high - group.low, group.size() / 100, 1e-9});
    const double power = std::pow(10, std::floor(std::log10(range / 4)));
    for (const double factor : {10.0, 5.0, 2.0}) {
      step_ = factor * power >= range / 4 ? factor * power : step_;
    }
    low_ = std::floor(group.low / step_) * step_;
    steps_ = std::max(static_cast<int>(std::ceil((group.high - low_) / step_)), 1);
  }

  Markup draw(const KeyRecord& key, const AlarmRecord& alarms) {
    for (std::size_t day = 0; day < key.days.size(); ++day) {
      if (key.days[day].status == Day::Status::kNoData) {
        shade("gap", period_.day_start(day), period_.day_end(day));
      }
    }
    shade_excursions(key, alarms);
    draw_axes();
    Markup legend;
    for (std::size_t i = 0; i < group_.lines.size(); ++i) {
      draw_line(i, group_.lines[i].points);
      legend.add(
          R"(<span><svg viewBox="0 0 24 8"><path class="line s{}" d="M1 4h22"/></svg>{}</span>)", i,
          group_.lines[i].name);
    }
    if (key.days_without_data() > 0) {
      legend.add(R"(<span><i class="gap"></i>no data</span>)");
    }
    if (!key.excursions.empty()) {
      legend.add(R"(<span><i class="excursion"></i>excursion</span>)");
    }
    return Markup::tag(R"(<figure><svg viewBox="0 0 720 150" role="img" aria-label="Chart of {}">)"
                       "{}</svg><figcaption>{}</figcaption></figure>\n",
                       key_label(key.key), svg_, legend);
  }

 private:
  static constexpr double kLeft = 52;
  static constexpr double kWidth = 660;
  static constexpr double kTop = 8;
  static constexpr double kHeight = 122;

  double x_of(Time time) const {
    return kLeft + (kWidth * static_cast<double>(std::clamp(time, since_, until_) - since_) /
                    static_cast<double>(until_ - since_));
  }
  double y_of(double value) const {
    return kTop + (kHeight * (1 - std::clamp((value - low_) / (step_ * steps_), 0.0, 1.0)));
  }

  void shade(std::string_view kind, Time from, Time until) {
    svg_.add(R"(<rect class="{}" x="{:.1f}" y="{}" width="{:.1f}" height="{}"/>)", kind, x_of(from),
             kTop, std::max(x_of(until) - x_of(from), 1.0), kHeight);
  }

  // Those that touch in the drawing become one.
  void shade_excursions(const KeyRecord& key, const AlarmRecord& alarms) {
    std::vector<std::pair<Time, Time>> spans;
    for (const std::size_t place : key.excursions) {
      const Excursion& excursion = alarms.excursions[place];
      spans.emplace_back(excursion.began, std::min(excursion.ended, period_.until()));
    }
    std::ranges::sort(spans);
    for (std::size_t i = 0; i < spans.size();) {
      auto [from, until] = spans[i];
      for (++i; i < spans.size() && x_of(spans[i].first) <= x_of(until) + 1; ++i) {
        until = std::max(until, spans[i].second);
      }
      shade("excursion", from, until);
    }
  }

  void draw_axes() {
    constexpr std::size_t kMostDates = 8;
    for (int i = 0; i <= steps_; ++i) {
      const double value = low_ + (step_ * i);
      svg_.add(
          R"(<path class="grid" d="M{} {:.1f}h{}"/><text class="y" x="{}" y="{:.1f}">{:.7g}</text>)",
          kLeft, y_of(value), kWidth, kLeft - 5, y_of(value) + 3,
          std::abs(value) < step_ / 2 ? 0.0 : value);
    }
    const std::size_t every = (period_.days() + kMostDates - 1) / kMostDates;
    for (std::size_t day = 0; day < period_.days(); day += every) {
      const Time start = period_.day_start(day);
      if (x_of(start) + 56 < kLeft + kWidth) {
        svg_.add(R"(<path class="grid" d="M{0:.1f} {1}v{2}"/><text x="{0:.1f}" y="146">{3}</text>)",
                 x_of(start), kTop, kHeight + 4, period_.date_text(start));
      }
    }
  }

  // A point that stands for several rows also shows their range.
  void draw_line(std::size_t style, const std::vector<Series::Point>& points) {
    const Duration longest_gap = longest_joined_gap(points);
    std::string means;
    std::string ranges;
    for (std::size_t i = 0; i < points.size(); ++i) {
      const auto& [time, values] = points[i];
      const bool is_joined = i > 0 && time - points[i - 1].time <= longest_gap;
      means += fmt::format("{}{:.1f} {:.1f}{}", is_joined ? 'L' : 'M', x_of(time),
                           y_of(values.mean), is_joined ? "" : "h0");
      if (values.min < values.max) {
        ranges +=
            fmt::format("M{:.1f} {:.1f}V{:.1f}", x_of(time), y_of(values.min), y_of(values.max));
      }
    }
    if (!ranges.empty()) {
      svg_.add(R"(<path class="range s{}" d="{}"/>)", style, ranges);
    }
    svg_.add(R"(<path class="line s{}" d="{}"/>)", style, means);
  }

  const Period& period_;
  const ChartGroup& group_;
  Time since_;
  Time until_;
  double low_ = 0;
  double step_ = 1;
  int steps_ = 1;
  Markup svg_;
};

}  // namespace

Markup key_charts(const Report& report, const TableRecord& table, const KeyRecord& key) {
  Markup charts;
  for (const ChartGroup& group : chart_groups(table, key)) {
    charts += ChartDrawing(report.period, group).draw(key, report.alarms);
  }
  return charts;
}

}  // namespace weir::report
