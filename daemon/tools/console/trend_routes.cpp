// The recent readings of the devices on a page of the site, for their sparklines. They come from
// the journal, run through a copy of the engine, so the daemon keeps nothing for them.
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <map>
#include <vector>

#include "console/routes.h"
#include "engine/key.h"
#include "engine/tracer.h"
#include "explain/alert_limit.h"
#include "explain/past.h"
#include "explain/words.h"
#include "os/clocks.h"
#include "steps/fields.h"
#include "store/archive.h"
#include "store/journal_reader.h"

namespace weir::console {
namespace {

using TrendPoint = std::pair<Time, double>;

// The last hour, or as much of it as a few hundred thousand inputs cover.
Time trends_beginning(const std::string& state_folder) {
  constexpr store::Position kMostInputs = 200'000;
  const Time hour_ago = os::wall_now() - kHour;
  const auto listed = store::list_journal(store::real_files(), state_folder);
  if (!listed || listed->segments.empty() || listed->segments.back().first < kMostInputs) {
    return hour_ago;
  }
  store::JournalReader reader(store::real_files(), state_folder);
  reader.seek(listed->segments.back().first - kMostInputs);
  const std::optional<store::JournalRecord> record = reader.next();
  return record ? std::max(hour_ago, record->stamp.wall) : hour_ago;
}

// A pause is one that is several times as long as the usual time between two points.
Duration shortest_pause(std::span<const TrendPoint> points) {
  constexpr Duration kUsualTimes = 5;
  std::vector<Duration> intervals{0};
  for (std::size_t i = 1; i < points.size(); ++i) {
    intervals.push_back(points[i].first - points[i - 1].first);
  }
  const auto median = intervals.begin() + std::ssize(intervals) / 2;
  std::ranges::nth_element(intervals, median);
  return kUsualTimes * *median;
}

// Writes the lowest and highest of each part, and the last point, with a null for each pause.
void write_thinned(std::vector<TrendPoint> points, JsonWriter& json) {
  constexpr Duration kParts = 40;
  std::ranges::stable_sort(points, {}, &TrendPoint::first);
  const Duration width = (points.back().first - points.front().first) / kParts + 1;
  const Duration pause = std::max(shortest_pause(points), width);
  const auto write_point = [&](const TrendPoint& point) {
    json.begin_list();
    json.integer(floor_div(point.first, kMillisecond));
    json.real(point.second);
    json.end_list();
  };
  json.begin_list();
  for (auto from = points.begin(); from != points.end();) {
    const auto until =
        std::ranges::lower_bound(from, points.end(), from->first + width, {}, &TrendPoint::first);
    const auto [lowest, highest] =
        std::ranges::minmax_element(from, until, {}, &TrendPoint::second);
    const bool line_ends = until == points.end() || until->first - (until - 1)->first > pause;
    for (auto point = from; point != until; ++point) {
      if (point == lowest || point == highest || (line_ends && point == until - 1)) {
        write_point(*point);
      }
    }
    if (line_ends && until != points.end()) {
      json.value(Value());
    }
    from = until;
  }
  json.end_list();
}

// Keeps the numbers that reach each pipeline of some devices, and those that reach its alerts.
class TrendCollector final : public engine::Tracer {
 public:
  void follow(const std::string& pipeline, const std::string& label) {
    keys_.try_emplace({pipeline, label});
  }

  bool follows(const engine::Spot& spot) override { return find(spot) != nullptr; }

  void arrived(const engine::Spot& spot, const Record& record, const Layout& layout) override {
    add(spot, record, layout, false);
  }

  void taking(const engine::Spot& spot, const Record& record) override {
    const plan::Step& step = spot.pipeline.steps[spot.step];
    if (std::holds_alternative<plan::Alerts>(step.work)) {
      add(spot, record, *step.input, true);
    }
  }

  void write(JsonWriter& json) const {
    json.begin_list();
    for (const auto& [place, fields] : keys_) {
      for (const auto& [field, points] : fields) {
        json.begin_object();
        json.key("pipeline").text(place.first);
        json.key("label").text(place.second);
        json.key("judged").boolean(field.first);
        json.key("name").text(field.second);
        write_thinned({points.begin(), points.end()}, json.key("points"));
        json.end_object();
      }
    }
    json.end_list();
  }

 private:
  // By whether an alert takes it, and by name.
  using Fields = std::map<std::pair<bool, std::string>, std::deque<TrendPoint>>;

  Fields* find(const engine::Spot& spot) {
    const auto found = keys_.find({spot.pipeline.name, engine::key_label(spot.key)});
    return found == keys_.end() ? nullptr : &found->second;
  }

  void add(const engine::Spot& spot, const Record& record, const Layout& layout, bool judged) {
    constexpr std::size_t kMostFields = 8;
    constexpr std::size_t kMostPoints = 2000;
    Fields* fields = find(spot);
    if (fields == nullptr || record.header.has(kNotice | kProvisional)) {
      return;
    }
    const Arena::Scope scope(arena_);
    for (const explain::Leaf& leaf : explain::paths_of(steps::fields_of(record, layout, arena_))) {
      const std::optional<Slot> slot = layout.find(leaf.path.substr(0, leaf.path.find('.')));
      // A field that some step reads always has room.
      const bool has_room = fields->size() < kMostFields || fields->contains({judged, leaf.path}) ||
                            (slot && fields->size() < 4 * kMostFields);
      if (has_room && is_reading(leaf, spot, record)) {
        std::deque<TrendPoint>& points = (*fields)[{judged, leaf.path}];
        points.emplace_back(record.header.time(), leaf.value.number());
        if (points.size() > kMostPoints) {
          points.pop_front();
        }
      }
    }
  }

  // A number that is no part of the key, and is not the record's time in seconds or milliseconds.
  static bool is_reading(const explain::Leaf& leaf, const engine::Spot& spot,
                         const Record& record) {
    const auto is_time_in = [&](Duration unit) {
      return std::abs(leaf.value.number() * to_seconds(unit) - to_seconds(record.header.time())) <
             to_seconds(kDay);
    };
    return leaf.value.is_number() && !is_time_in(kSecond) && !is_time_in(kMillisecond) &&
           std::ranges::count(spot.pipeline.key, leaf.path, &plan::Assignment::name) == 0;
  }

  std::map<std::pair<std::string, std::string>, Fields> keys_;  // By pipeline and label.
  Arena arena_;
};

void write_plain_limits(const plan::Plan& plan, JsonWriter& json) {
  json.begin_list();
  for (const plan::Pipeline& pipeline : plan.pipelines) {
    for (const explain::AlertLimit& each : explain::limits_of(plan, pipeline)) {
      const explain::Limit& limit = each.limit;
      json.begin_object();
      json.key("alert").text(each.alert->name);
      json.key("field").text(limit.reading);
      json.key("upper").boolean(limit.is_upper);
      if (limit.number) {
        json.key("value").real(*limit.number);
      }
      if (limit.cell) {
        json.key("cell").text(limit.cell->row_field + "." + limit.cell->column);
      }
      json.end_object();
    }
  }
  json.end_list();
}

// Takes `keys`, a list of `{pipeline, label}`.
Result<std::string> recent_trends(Value request, const std::string& state_folder) {
  const auto plan = explain::running_plan_with_tables(state_folder);
  if (!plan) {
    return plan.error();
  }
  TrendCollector collector;
  std::vector<explain::Focus> focuses;
  for (const Value key : explain::items_of(request.member("keys"))) {
    const std::string pipeline = explain::text_in(key, "pipeline");
    const std::string label = explain::text_in(key, "label");
    if (Result<explain::Focus> focus = explain::Focus::on(**plan, pipeline, label)) {
      focuses.push_back(std::move(*focus));
      collector.follow(pipeline, label);
    }
  }
  absl::flat_hash_map<std::string, bool> topics;
  const auto is_wanted = [&](const input::MessageInput& message) {
    const auto [known, is_new] = topics.try_emplace(std::string(message.topic));
    if (is_new) {
      known->second = std::ranges::any_of(
          focuses, [&](const explain::Focus& focus) { return focus.concerns(message.topic); });
    }
    return known->second;
  };
  engine::TracingSink sink(collector);
  explain::StandIn copy(**plan, **plan, sink);
  const Result<explain::Reach> reach = explain::rerun(
      state_folder, {.since = trends_beginning(state_folder), .wanted = is_wanted}, {&copy});

  std::string text;
  JsonWriter json(text);
  json.begin_object();
  json.key("missing").value(reach ? Value() : Value::text(reach.error().message));
  write_plain_limits(**plan, json.key("limits"));
  collector.write(json.key("trends"));
  json.end_object();
  return text;
}

constexpr auto kTrendRoutes = std::to_array<Route>({
    {.name = "trends", .needs = Right::kLook, .job = recent_trends},
});

}  // namespace

std::span<const Route> trend_routes() { return kTrendRoutes; }

}  // namespace weir::console
