// What the console's charts are made of.
#include "explain/chart.h"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "control/protocol.h"
#include "explain/alert_limit.h"
#include "expr/parse.h"

namespace weir::test {
namespace {

std::string limits_text(std::string_view condition) {
  std::vector<std::string> texts;
  for (const explain::Limit& limit :
       explain::limits_in(*expr::parse_expression(condition), {{"limits", 0}})) {
    texts.push_back(fmt::format("{} {} {}:{}", limit.reading, limit.is_upper ? '>' : '<',
                                limit.cell ? limit.cell->column : "", limit.number.value_or(0)));
  }
  return fmt::to_string(fmt::join(texts, ", "));
}

TEST_CASE("a condition's limits are those that can be drawn") {
  CHECK(limits_text("t > -15 and door = 'shut'") == "t > :-15");
  CHECK(limits_text("limits.low >= ENERGY.Power") == "ENERGY.Power < low:0");
  CHECK(limits_text("t > coalesce(limits.high, 8)") == "t > high:8");
  CHECK(limits_text("t not between 2 and 8") == "t < :2, t > :8");
  CHECK(limits_text("t > outside + 5 or t > other.high or limits.high > 3").empty());
}

TEST_CASE("a thinned series keeps its ends, its extremes and the edges of a gap") {
  using Points = std::vector<std::pair<std::int64_t, double>>;
  std::mt19937 random(1);
  for (const int count : {3, 801, 5000}) {
    explain::Chart chart;
    Points given;
    for (int place = 0; place < count; ++place) {
      const std::int64_t at = (place + (place > count / 2 ? count : 0)) * std::int64_t{1000};
      given.emplace_back(at, std::normal_distribution()(random));
      chart.add(explain::Chart::Kind::kReading, "t", true, at * kMillisecond,
                Value::real(given.back().second));
    }
    std::string text;
    JsonWriter json(text);
    chart.write(json);
    const auto written = control::Document::parse(R"({"all":)" + text + "}");
    Points kept;
    for (const Value point : (*written)["all"].as_list()[0].member("points").as_list()) {
      kept.emplace_back(point.as_list()[0].as_int(), point.as_list()[1].number());
    }
    const auto [lowest, highest] = std::ranges::minmax(given, {}, &Points::value_type::second);
    const std::size_t middle = given.size() / 2;
    const Points needed{given.front(), given[middle], given[middle + 1], lowest, highest};
    for (const auto& point : needed) {
      CHECK(std::ranges::count(kept, point) == 1);
    }
    CHECK((kept.back() == given.back()));
    CHECK(std::ranges::includes(given, kept));
    CHECK(kept.size() <= 3200);
  }
}

}  // namespace
}  // namespace weir::test
