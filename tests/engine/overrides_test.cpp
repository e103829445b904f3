// Typed columns, and the command `set`.
#include <algorithm>
#include <map>
#include <optional>
#include <random>
#include <set>

#include "base/bytes.h"
#include "engine/cell_edit.h"
#include "engine/tables.h"
#include "plan/overrides.h"
#include "support/limits.h"

namespace weir::test {
namespace {

std::string limits_with(const std::string& columns, const std::string& alert = "") {
  return "tables: {limits: {file: limits.csv, key: device, columns: {" + columns +
         "}}}\nsources: {s: {topic: 'in/{device}'}}\n"
         "pipelines: {p: {from: s, to: 'out/{device}', steps: [lookup: limits, "
         "alert: {when: value > limits.high" +
         alert + "}]}}\n";
}

// `cells` is JSON: a map to set, or a list to reset.
engine::Command setting(const std::string& key, const std::string& cells) {
  engine::Command command{.verb = engine::Command::Verb::kSet,
                          .target = "limits",
                          .key = key,
                          .who = "ann",
                          .why = "audit"};
  Arena arena;
  ByteWriter(command.cells).value(*JsonParser(4).parse(cells, arena));
  return command;
}

std::string row_in_force(Harness& run, const std::string& device) {
  Arena arena;
  return to_json(plan::find_row(*run.engine().tables().rows(0), std::vector{device}, arena));
}

constexpr const char* kTypedColumns =
    "high: {type: number, min: -30, max: 10, editable: true},"
    "wait: {type: duration, default: 10m, max: 1h, editable: true},"
    "mode: {type: text, choices: [cool, freeze], default: cool, editable: true},"
    "on: {type: bool, default: true, editable: true},"
    "note: {type: text, default: null, editable: true}, low: {type: number, default: -40}";

TEST_CASE("a set is taken whole or not at all, and says why not") {
  Harness run(limits_with(kTypedColumns));
  CHECK(run.command(0, setting("f1", R"({"high":1})")).find("has not been read") !=
        std::string::npos);
  set_limits(run, 0, {"high"}, {{"f1", "-10"}});
  const std::string untouched = row_in_force(run, "f1");
  CHECK(untouched ==
        R"({"device":"f1","high":-10,"wait":600,"mode":"cool","on":true,"note":null,"low":-40})");
  const std::map<std::string, std::string> refusals = {
      {R"({"wait":"5m","high":11})", "`high` of f1 cannot be 11: it must be from -30 to 10"},
      {R"({"high":"warm"})", "cannot be `warm`: it must be a number"},
      {R"({"high":true})", "it must be a number"},
      {R"({"wait":"10"})", "it must be a duration"},
      {R"({"wait":-1})", "it must be a duration"},
      {R"({"wait":"2h"})", "cannot be 2h: it must be at most 1h"},
      {R"({"wait":null})", "cannot be empty"},
      {R"({"mode":"heat"})", "one of `cool`, `freeze`"},
      {R"({"on":"maybe"})", "true or false"},
      {R"({"note":")" + std::string(501, 'x') + R"("})", "more than 500 bytes"},
      {R"({"low":-50})", "no editable column `low`"},
      {R"({"device":"f2"})", "no editable column `device`"},
      {R"({"hihg":1})", "did you mean `high`?"},
      {R"({"high":-10.0})", "has those values already"},
      {"[]", "has been set"}};
  for (const auto& [cells, cause] : refusals) {
    const std::string said = run.command(0, setting("f1", cells));
    CHECK_MESSAGE(said.find(cause) != std::string::npos, said);
  }
  CHECK(run.command(0, setting("f2", R"({"high":1})")).find("no row for `f2`") !=
        std::string::npos);
  CHECK(row_in_force(run, "f1") == untouched);

  CHECK(run.command(0, setting("device=f1",
                               R"({"high":"-12.5","wait":"1m30s","on":"no","note":7})")) == "4");
  CHECK(row_in_force(run, "f1") ==
        R"({"device":"f1","high":-12.5,"wait":90,"mode":"cool","on":false,"note":"7","low":-40})");
  CHECK(run.command(0, setting("f1", R"(["wait"])")) == "1");
  CHECK(run.command(0, setting("f1", R"({"note":""})")) == "1");
  CHECK(run.command(0, setting("f1", "[]")) == "2");
  CHECK(row_in_force(run, "f1") == untouched);
}

TEST_CASE("a set wait moves an alarm that is pending") {
  Harness run(limits_with(kTypedColumns, ", for: limits.wait"));
  set_limits(run, 0, {"high"}, {{"f1", "-10"}});
  run.send(0, "in/f1", "0");
  CHECK(run.command(kMinute, setting("f1", R"({"wait":"3m"})")) == "1");
  run.tick(kHour);
  CHECK(run.said({"state"}) == "3m out/f1 raised");
}

TEST_CASE("a set names one row, and leaves it fit for what reads it") {
  Harness run(R"(
tables:
  limits:
    key: [site, device]
    rows: [{site: a, device: f1, times: mon}, {site: a, device: f2, times: tue}]
    columns: {times: {type: text, editable: true}}
schedules: {work: {timezone: UTC, table: limits}})");
  CHECK(run.command(0, setting("site=a", R"({"times":"wed"})")).find("2 rows") !=
        std::string::npos);
  CHECK(run.command(0, setting("a/f1", R"({"times":"someday"})")).find("someday") !=
        std::string::npos);
  CHECK(run.engine().stats().tables[0].changed_cells == 0);
  CHECK(run.command(0, setting("a/f1", R"({"times":"wed"})")) == "1");
  CHECK(run.engine().stats().tables[0].changed_cells == 1);
}

TEST_CASE("a table has a limit on its overrides, and those without a row give way") {
  const auto plan = load_plan(limits_with("high: {type: number, editable: true}"));
  const plan::Table& table = plan->tables[0];
  auto source = plan::TableRows::with_columns({"device", "high"}, table.key);
  REQUIRE(source->add(std::vector{Value::text("f1"), Value::integer(1)}));
  plan::Overrides others;
  while (others.size() + 1 < plan::kMostOverrides) {
    others.try_emplace({{std::to_string(others.size())}, "high"});
  }
  const engine::Command command = setting("f1", R"({"high":2})");
  CHECK(engine::edit_cells(table, &*source, others, command, 0));
  others.try_emplace({{"one more"}, "high"});
  CHECK(engine::edit_cells(table, &*source, others, command, 0)->overrides.size() == 1);
  for (const auto& [name, cell] : others) {
    REQUIRE(source->add(std::vector{Value::text(name.key.front()), Value::integer(1)}));
  }
  CHECK(engine::edit_cells(table, &*source, others, command, 0).error().message.find("10000") !=
        std::string::npos);
}

struct ChangeRecorder final : engine::Sink {
  void publish(const engine::Publication& /*publication*/) override {}
  void warn(std::string_view message) override { said.emplace_back(message); }
  void log(const engine::LogEvent& event) override {
    if (event.event == "limit_changed") {
      said.push_back(to_json(Value::map(event.fields)));
    }
  }

  std::vector<std::string> said;
};

TEST_CASE("each change of a limit is logged, and so is the end of an override") {
  const auto with_rows = [](const std::string& rows) {
    return load_plan("tables: {limits: {key: device, rows: [" + rows +
                     "], columns: {wait: {type: duration, editable: true}}}}");
  };
  ChangeRecorder sink;
  engine::Engine engine(with_rows("{device: f1, wait: 5m}"), sink);
  engine.start({0, kStart});
  REQUIRE(engine.command({0, kStart}, setting("f1", R"({"wait":"1m"})")));
  engine.reload({0, kStart}, with_rows("{device: f1, wait: 300}"));
  engine.reload({0, kStart}, with_rows("{device: f1, wait: 2m}"));
  const std::string cell = R"({"table":"limits","key":"f1","column":"wait",)";
  CHECK(sink.said ==
        std::vector<std::string>{
            cell + R"("old":"5m","new":"1m","reason":"set","by":"ann","why":"audit"})",
            cell + R"("old":"1m","new":"2m","reason":"reload","by":null,"why":null})",
            "table limits: `wait` of f1 is no longer 1m, as ann had set it: the table's own cell "
            "has changed"});
}

// What the manual says, kept as plainly as it can be.
struct LimitsOracle {
  std::optional<int> limit(const std::string& device) const {
    if (!file.contains(device)) {
      return std::nullopt;
    }
    return set.contains(device) ? set.at(device) : file.at(device).value_or(fallback);
  }

  bool obey(const std::string& device, int value) {
    if (!editable || !file.contains(device) || value > most || value == limit(device)) {
      return false;
    }
    set.erase(device);
    if (value != limit(device)) {
      set[device] = value;
    }
    return true;
  }

  // Each device whose alarm turns, with its new state.
  std::set<std::string> judge() {
    std::set<std::string> turned;
    for (const auto& [device, reading] : readings) {
      if (const auto high = limit(device); high && (reading > *high) != raised[device]) {
        raised[device] = !raised[device];
        turned.insert("out/" + device + (raised[device] ? " raised" : " cleared"));
      }
    }
    return turned;
  }

  std::string yaml() const {
    return limits_with("high: {type: number, max: " + std::to_string(most) +
                       ", default: " + std::to_string(fallback) +
                       ", editable: " + (editable ? "true" : "false") + "}");
  }

  std::map<std::string, std::optional<int>> file;
  std::map<std::string, std::optional<int>> last_in_file;
  std::map<std::string, int> set;
  std::map<std::string, int> readings;
  std::map<std::string, bool> raised;
  int most = 8;
  int fallback = 2;
  bool editable = true;
};

class LimitsTrial {
 public:
  explicit LimitsTrial(unsigned seed) : random_(seed) { save_file(); }

  void step() {
    now_ += kSecond;
    const std::string device = "f" + std::to_string(below(3));
    const int kind = below(16);
    if (kind < 4) {
      oracle_.readings[device] = below(10);
      run_.send(now_, "in/" + device, std::to_string(oracle_.readings[device]));
    } else if (kind < 9) {
      const int value = below(10);
      const auto command = setting(device, R"({"high":)" + std::to_string(value) + "}");
      CHECK((run_.command(now_, command) == "1") == oracle_.obey(device, value));
    } else if (kind < 11) {
      CHECK((run_.command(now_, setting(device, "[]")) == "1") ==
            (oracle_.file.contains(device) && oracle_.set.erase(device) == 1));
    } else if (kind < 15) {
      edit_file(device);
    } else {
      edit_column();
    }
    compare();
  }

  std::size_t notices = 0;
  std::size_t overrides = 0;

 private:
  int below(unsigned count) { return static_cast<int>(random_() % count); }

  void edit_file(const std::string& device) {
    const int value = below(7);
    const std::optional<int> cell = value < 5 ? std::optional(value) : std::nullopt;
    if (value == 6) {
      oracle_.file.erase(device);
    } else {
      if (oracle_.last_in_file[device] != cell) {
        oracle_.set.erase(device);
      }
      oracle_.file[device] = cell;
      oracle_.last_in_file[device] = cell;
    }
    save_file();
  }

  // Each saving also changes another column, and may spell the same number otherwise.
  void save_file() {
    std::vector<std::vector<std::string>> rows;
    for (const auto& [device, cell] : oracle_.file) {
      const std::string high = cell ? std::to_string(*cell) + (below(2) == 0 ? ".0" : "") : "";
      rows.push_back({device, high, std::to_string(now_)});
    }
    set_limits(run_, now_, {"high", "saved"}, rows);
  }

  void edit_column() {
    oracle_.most = 5 + below(4);
    oracle_.fallback = below(5);
    oracle_.editable = below(5) > 0;
    std::erase_if(oracle_.set, [&](const auto& each) {
      return !oracle_.editable || each.second > oracle_.most;
    });
    run_.reload(now_, oracle_.yaml());
  }

  void compare() {
    std::set<std::string> said;
    for (const Published& notice : run_.take()) {
      REQUIRE(said.insert(notice.topic + " " + notice["state"]).second);
    }
    REQUIRE(said == oracle_.judge());
    REQUIRE(run_.engine().tables().overrides(0).size() == oracle_.set.size());
    for (const auto& [device, cell] : oracle_.file) {
      REQUIRE(parse_number(json_field(row_in_force(run_, device), "high")).number() ==
              *oracle_.limit(device));
    }
    notices += said.size();
    overrides += oracle_.set.size();
  }

  std::mt19937 random_;
  LimitsOracle oracle_;
  Harness run_{oracle_.yaml()};
  Duration now_ = 0;
};

TEST_CASE("sets, resets, edits of the file and reloads give the limits and alarms of an oracle") {
  std::size_t notices = 0;
  std::size_t overrides = 0;
  for (unsigned seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    LimitsTrial trial(seed);
    for (int step = 0; step < 150; ++step) {
      CAPTURE(step);
      trial.step();
    }
    notices += trial.notices;
    overrides += trial.overrides;
  }
  CHECK(notices > 30);
  CHECK(overrides > 300);
}

}  // namespace
}  // namespace weir::test
