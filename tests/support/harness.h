// Runs a configuration through two engines. One runs undisturbed; the other is rebuilt from its
// saved rows after every input. They must publish the same, so each test that uses this also shows
// that a save and restore between any two inputs changes no output.
#pragma once

#include <doctest/doctest.h>

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/json_parser.h"
#include "base/time_text.h"
#include "base/value_text.h"
#include "config/load.h"
#include "engine/engine.h"

namespace weir::test {

inline constexpr Time kStart = 1'767'225'600 * kSecond;  // 2026-01-01

inline std::shared_ptr<const plan::Plan> load_plan(std::string_view yaml) {
  const config::Loaded loaded = config::load_text(yaml);
  REQUIRE_MESSAGE(loaded.plan, config::format_diagnostics(loaded.diagnostics));
  return loaded.plan;
}

// A member of a JSON object as text, by a path such as `data.temp`; `null` if there is none.
inline std::string json_field(std::string_view json, std::string_view path) {
  static JsonParser parser(64);
  Arena arena;
  const auto parsed = parser.parse(json, arena);
  Value value = parsed ? *parsed : Value();
  for (std::size_t dot = 0; dot != std::string_view::npos; path.remove_prefix(dot + 1)) {
    dot = path.find('.');
    const Value index = parse_number(path.substr(0, dot));
    const bool in_list = value.is(Type::kList) && index.is(Type::kInt) &&
                         std::cmp_less(index.as_int(), value.as_list().size());
    value = in_list ? value.as_list()[static_cast<std::size_t>(index.as_int())]
                    : value.member(path.substr(0, dot));
  }
  return to_text(value);
}

struct Published {
  Duration at = 0;  // Steady time since the start.
  std::string topic;
  std::string payload;
  bool retain = false;

  std::string operator[](std::string_view path) const { return json_field(payload, path); }
  bool operator==(const Published&) const = default;
};

struct Recorder final : engine::Sink {
  void publish(const engine::Publication& out) override {
    published.push_back(
        {out.at.steady, std::string(out.topic), std::string(out.payload), out.retain});
  }
  void warn(std::string_view message) override { warnings.emplace_back(message); }
  void log(const engine::LogEvent& event) override {
    std::vector<Member> fields = {{"at", Value::time(event.at)},
                                  {"event", Value::text(event.event)}};
    fields.insert(fields.end(), event.fields.begin(), event.fields.end());
    logged.push_back(to_json(Value::map(fields)));
  }
  void tapped(std::string_view /*name*/, std::string_view json) override {
    taps.emplace_back(json);
  }

  std::vector<Published> published;
  std::vector<std::string> warnings;
  std::vector<std::string> logged;  // As JSON.
  std::vector<std::string> taps;
};

struct SavedRows final : engine::StateSink {
  void put(std::string_view name, std::string_view bytes) override {
    rows[std::string(name)] = bytes;
  }
  void erase(std::string_view name) override { rows.erase(std::string(name)); }

  std::map<std::string, std::string> rows;
};

class Harness {
 public:
  // A test with many keys or inputs can restore less often than after every one.
  explicit Harness(std::string_view yaml, int restore_every = 1)
      : plan_(load_plan(yaml)),
        engine_(plan_, sink_),
        twin_(std::make_unique<engine::Engine>(plan_, twin_sink_)),
        restore_every_(restore_every) {
    input(0, [](engine::Engine& engine, Stamp now) { engine.start(now); });
  }

  // Gives both engines one input, by calling `apply` with each and the stamp.
  template <typename Apply>
  void input(Duration at, const Apply& apply) {
    const Stamp now{at, kStart + at + wall_step_};
    apply(engine_, now);
    apply(*twin_, now);
    compare();
    if (++inputs_ % restore_every_ == 0) {
      rebuild_twin();
    }
  }

  void send(Duration at, std::string_view topic, std::string_view payload, bool retained = false) {
    input(at, [&](engine::Engine& engine, Stamp now) {
      engine.take(now, engine::Message{std::nullopt, topic, payload, retained});
    });
  }
  void tick(Duration at) {
    input(at, [](engine::Engine& engine, Stamp now) { engine.tick(now); });
  }
  void step_wall_clock(Duration at, Duration step) {
    wall_step_ += step;
    tick(at);
  }
  void set_connected(Duration at, bool connected, std::size_t broker = 0) {
    input(at,
          [&](engine::Engine& engine, Stamp now) { engine.set_connected(now, broker, connected); });
  }
  void reload(Duration at, std::string_view yaml) {
    plan_ = load_plan(yaml);
    save_all_ = true;
    input(at, [&](engine::Engine& engine, Stamp now) { engine.reload(now, plan_); });
  }
  // The count, or the error's message.
  std::string command(Duration at, const engine::Command& command) {
    std::string outcome;
    input(at, [&](engine::Engine& engine, Stamp now) {
      const Result<std::size_t> done = engine.command(now, command);
      outcome = done ? std::to_string(*done) : done.error().message;
    });
    return outcome;
  }
  void finish() {
    engine_.finish();
    twin_->finish();
    compare();
  }

  // What was published since the last call.
  std::vector<Published> take() {
    return {sink_.published.begin() + std::exchange(taken_, std::ssize(sink_.published)),
            sink_.published.end()};
  }
  // The same as one line: for each message its time, its topic and these fields.
  std::string said(const std::vector<std::string_view>& fields) {
    std::string line;
    for (const Published& message : take()) {
      line += (line.empty() ? "" : "; ") + format_duration(message.at) + " " + message.topic;
      for (const std::string_view field : fields) {
        line += " " + (message.payload.empty() ? "-" : message[field]);
      }
    }
    return line;
  }

  engine::Engine& engine() { return engine_; }
  const Recorder& sink() const { return sink_; }
  const SavedRows& saved() const { return saved_; }

 private:
  void compare() {
    const auto text = [](const Published& out) {
      return format_duration(out.at) + " " + out.topic + " " + out.payload;
    };
    for (const Published& restored : std::exchange(twin_sink_.published, {})) {
      REQUIRE_MESSAGE(compared_ < sink_.published.size(), "only after a restore: ", text(restored));
      REQUIRE(text(restored) == text(sink_.published[compared_++]));
    }
    REQUIRE(compared_ == sink_.published.size());
    for (const std::string& restored : std::exchange(twin_sink_.logged, {})) {
      REQUIRE_MESSAGE(events_compared_ < sink_.logged.size(), "only after a restore: ", restored);
      REQUIRE(restored == sink_.logged[events_compared_++]);
    }
    REQUIRE(events_compared_ == sink_.logged.size());
  }

  void rebuild_twin() {
    if (save_all_) {
      saved_.rows.clear();
    }
    twin_->save(std::exchange(save_all_, false) ? engine::Save::kAll : engine::Save::kChanged,
                saved_);
    twin_ = std::make_unique<engine::Engine>(plan_, twin_sink_);
    for (const auto& [name, bytes] : saved_.rows) {
      REQUIRE(twin_->restore(name, bytes));
    }
    REQUIRE(twin_->restored());
  }

  std::shared_ptr<const plan::Plan> plan_;
  Recorder sink_;
  Recorder twin_sink_;
  engine::Engine engine_;
  std::unique_ptr<engine::Engine> twin_;
  SavedRows saved_;
  int restore_every_;
  int inputs_ = 0;
  bool save_all_ = false;
  Duration wall_step_ = 0;
  std::size_t compared_ = 0;
  std::size_t events_compared_ = 0;
  std::ptrdiff_t taken_ = 0;
};

}  // namespace weir::test
