#include "replay/test_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "base/json_parser.h"
#include "base/json_writer.h"
#include "base/text.h"
#include "replay/mismatch.h"
#include "replay/simulation.h"
#include "replay/summary.h"

namespace weir::replay {
namespace {

using Expected = plan::TestCase::Expected;

constexpr std::size_t kPayloadShown = 1000;
// Steps can nest a payload further than it came, as a notice does in `data`.
constexpr std::size_t kDeepestOutput = 1024;

std::string text_of(const Expected& expected) {
  return (expected.at ? "at " + format_duration(*expected.at) + " " : "") +
         (expected.payload ? printable(to_json(expected.payload->get()), kPayloadShown)
                           : "any payload");
}

// Judges each message as it is published, so that a runaway test needs no memory.
class Judge final : public engine::Sink {
 public:
  explicit Judge(const plan::TestCase& test) : start_(test.start) {
    for (const Expected& expected : test.expect) {
      topics_[expected.topic].expected.push_back(&expected);
    }
  }

  void publish(const engine::Publication& publication) override {
    if (publication.is_announcement || (publication.is_upkeep && !awaits_erasure(publication))) {
      return;
    }
    const std::string name(publication.topic);
    Topic& topic = topics_[name];
    const std::size_t position = topic.seen++;
    if (position >= topic.expected.size()) {
      differ({name, position + 1, "it was not expected", "", shown(publication)});
    } else if (auto problem = compare(*topic.expected[position], publication)) {
      differ({name, position + 1, std::move(*problem), text_of(*topic.expected[position]),
              shown(publication)});
    }
  }

  void warn(std::string_view message) override {
    if (result_.notes.size() < TestResult::kMostKept) {
      result_.notes.emplace_back(message);
    }
  }

  TestResult verdict(const engine::Stats& stats) {
    for (const auto& [name, topic] : topics_) {
      for (std::size_t position = topic.seen; position < topic.expected.size(); ++position) {
        differ({name, position + 1, "it was never published", text_of(*topic.expected[position])});
      }
    }
    std::ranges::move(describe(stats), std::back_inserter(result_.notes));
    return std::move(result_);
  }

 private:
  struct Topic {
    std::vector<const Expected*> expected;
    std::size_t seen = 0;
  };

  // A test need not mention that Weir erases a retained notice of its own accord, but it may.
  bool awaits_erasure(const engine::Publication& publication) {
    const Topic& topic = topics_[std::string(publication.topic)];
    return topic.seen < topic.expected.size() && topic.expected[topic.seen]->payload &&
           topic.expected[topic.seen]->payload->get() == Value::text("");
  }

  void differ(Difference difference) {
    if (++result_.difference_count <= TestResult::kMostKept) {
      result_.differences.push_back(std::move(difference));
    }
  }

  std::string shown(const engine::Publication& got) const {
    return fmt::format("at {} {}", format_duration(got.at.wall - start_),
                       printable(got.payload, kPayloadShown));
  }

  std::optional<std::string> compare(const Expected& expected, const engine::Publication& got) {
    if (expected.payload) {
      if (auto problem = compare_payload(expected.payload->get(), got)) {
        return problem;
      }
    }
    if (const Duration at = got.at.wall - start_; expected.at && at != *expected.at) {
      return fmt::format("it came at {}, not {}", format_duration(at),
                         format_duration(*expected.at));
    }
    if (expected.retain && got.retain != *expected.retain) {
      return fmt::format("retain is {}, not {}", got.retain, *expected.retain);
    }
    return std::nullopt;
  }

  // What a template made is text, unless the test expects something else and it reads as JSON.
  std::optional<std::string> compare_payload(Value expected, const engine::Publication& got) {
    const Arena::Scope scope(arena_);
    Value payload = Value::text(got.payload);
    if (got.is_json || !expected.is(Type::kText)) {
      if (const Result<Value, Unreadable> parsed = parser_.parse(got.payload, arena_)) {
        payload = *parsed;
      }
    }
    return mismatch(expected, payload, "payload");
  }

  Time start_;
  std::map<std::string, Topic> topics_;
  TestResult result_;
  JsonParser parser_{kDeepestOutput};
  Arena arena_;
};

std::shared_ptr<const plan::Plan> with_rows_of(const plan::TestCase& test,
                                               const std::shared_ptr<const plan::Plan>& plan) {
  if (test.tables.empty()) {
    return plan;
  }
  auto changed = std::make_shared<plan::Plan>(*plan);
  for (const plan::TestCase::Rows& given : test.tables) {
    changed->tables[given.table].rows = given.rows;
  }
  return changed;
}

}  // namespace

TestResult run_test(const std::shared_ptr<const plan::Plan>& plan, const plan::TestCase& test) {
  std::multimap<Duration, const plan::TestCase::Input*> in_order;
  for (const plan::TestCase::Input& input : test.input) {
    in_order.emplace(input.at, &input);
  }

  Judge judge(test);
  Simulation simulation(with_rows_of(test, plan), judge, test.until);
  simulation.start(test.start);
  for (const auto& [at, input] : in_order) {
    const engine::Message message{
        .topic = input->topic, .payload = input->payload, .retained = input->retain};
    if (!simulation.take({test.start + at, message})) {
      judge.warn("the input from " + format_duration(at) + " on comes after `until`");
      break;
    }
  }
  simulation.end();
  return judge.verdict(simulation.engine().stats());
}

}  // namespace weir::replay
