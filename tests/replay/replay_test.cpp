#include "replay/replay.h"

#include <doctest/doctest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <random>
#include <string>
#include <vector>

#include "base/time_text.h"
#include "config/load.h"
#include "replay/test_run.h"
#include "textfile/line_reader.h"

namespace weir::replay {
namespace {

using Texts = std::vector<std::string>;

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content) : descriptor_(::memfd_create("input", 0)) {
    REQUIRE(::write(descriptor_, content.data(), content.size()) == std::ssize(content));
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { ::close(descriptor_); }

  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_;
};

struct Transcript final : Observer {
  Texts payloads;
  std::vector<Time> seconds;
  std::string complaints;
  std::uint64_t bad_lines = 0;

  void publish(const engine::Publication& publication) override {
    payloads.emplace_back(publication.payload);
    seconds.push_back(publication.at.wall / kSecond);
  }
  void warn(std::string_view message) override { complaints.append(message).append("\n"); }
  void reading(const Progress& /*progress*/) override {}
  bool wants_stop() const override { return false; }

  bool said(std::string_view text) const { return complaints.find(text) != std::string::npos; }
};

std::shared_ptr<const plan::Plan> plan_of(const std::string& yaml) {
  const config::Loaded loaded = config::load_text(yaml);
  REQUIRE_MESSAGE(loaded.plan != nullptr, config::format_diagnostics(loaded.diagnostics));
  return loaded.plan;
}

std::string one_pipeline(const std::string& source, const std::string& pipeline) {
  return "sources: {s: {" + source + "}}\npipelines: {p: {from: s, " + pipeline + "}}\n";
}

// Publishes only `expression`, as JSON.
std::string printing(const std::string& expression) {
  return "to: {topic: out, payload: '{" + expression + ":json}'}";
}

Transcript replayed(const std::string& yaml, const std::string& content, Request request = {}) {
  const MemoryFile file(content);
  request.inputs.push_back(file.path());
  Transcript transcript;
  if (const Result<Outcome, Failure> outcome = replay(plan_of(yaml), request, transcript)) {
    transcript.bad_lines = outcome->bad_lines;
  } else {
    transcript.warn("failed: " + outcome.error().message);
  }
  return transcript;
}

std::string capture_of(const std::vector<int>& seconds) {
  std::string text;
  for (const int second : seconds) {
    text += R"({"topic":"s","payload":1,"tst":)" + std::to_string(second) + "}\n";
  }
  return text;
}

TEST_CASE("lines come back whole across reads, and an overlong one costs only itself") {
  constexpr std::size_t kLongest = 50'000;
  std::mt19937 random(4);
  Texts lines = {std::string(kLongest, 'a'), std::string(kLongest + 1, 'b')};
  while (lines.size() < 60) {
    lines.emplace_back(random() % (random() % 3 == 0 ? 200'000 : 3), 'c');
  }
  std::string content;
  for (const std::string& line : lines) {
    content += line + "\n";
  }
  const MemoryFile file(content + "no newline");
  textfile::LineReader reader = *textfile::LineReader::open(file.path(), kLongest);
  for (const std::string& line : lines) {
    const textfile::LineReader::Line read = reader.next().value();
    CHECK(read.too_long == (line.size() > kLongest));
    CHECK((read.too_long || read.text == line));
  }
  CHECK(reader.next().value().text == "no newline");
  CHECK(reader.line_number() == 61);
  CHECK(!reader.next());
}

TEST_CASE("until is inclusive, and without it open windows are given up") {
  const std::string yaml = one_pipeline(
      "topic: s", "steps: [aggregate: {window: 1m, fields: {n: count()}}], " + printing("n"));
  const std::string capture = capture_of({10, 20, 70});
  CHECK(replayed(yaml, capture).payloads == Texts{"2", "1"});
  CHECK(replayed(yaml, capture, {.until = 60 * kSecond}).payloads == Texts{"2"});
  CHECK(replayed(yaml, capture, {.until = (60 * kSecond) - 1}).payloads.empty());
  CHECK(replayed(yaml, capture, {.until = kDay}).seconds == std::vector<Time>{60, 120});
  CHECK(replayed(yaml, capture, {.until = kSecond}).said("before the first arrival"));
}

TEST_CASE("inputs merge by arrival, and an arrival that goes back is held with one warning") {
  const MemoryFile other(capture_of({2, 6}));
  const Transcript run = replayed(one_pipeline("topic: s", "to: out"), capture_of({1, 5, 3, 4, 7}),
                                  {.inputs = {other.path()}});
  CHECK(run.seconds == std::vector<Time>{1, 2, 5, 5, 5, 6, 7});
  CHECK(run.said(":3: arrival goes back by 2s"));
  CHECK(!run.said(":4:"));
}

TEST_CASE("bad lines are named, counted and skipped, even the first") {
  const Transcript run = replayed(one_pipeline("topic: s", "to: out"),
                                  "ad\":1}\n" + capture_of({1}) + "\n{}\n" + capture_of({2}));
  CHECK(run.seconds == std::vector<Time>{1, 2});
  CHECK(run.bad_lines == 2);
  CHECK(run.said(":1: skipped"));
  CHECK(run.said(":4: skipped"));
}

TEST_CASE("rows arrive at a column, or at the greatest record time so far") {
  const std::string yaml = one_pipeline("topic: s, time: t", "to: out");
  const std::string csv = "\xEF\xBB\xBFt;seen\r\n10;11\r\n30;31\r\n20;32\r\n";
  const std::string json = R"({"t":10,"m":{"seen":11}})"
                           "\n"
                           R"({"t":5,"m":{"seen":12}})"
                           "\n"
                           R"({"t":20,"m":{"seen":21}})";
  CHECK(replayed(yaml, csv).seconds == std::vector<Time>{10, 30, 30});
  CHECK(replayed(yaml, csv, {.arrival_column = "seen"}).seconds == std::vector<Time>{11, 31, 32});
  CHECK(replayed(yaml, json).seconds == std::vector<Time>{10, 10, 20});
  CHECK(replayed(yaml, json, {.arrival_column = "m.seen"}).seconds ==
        std::vector<Time>{11, 12, 21});
  CHECK(replayed(yaml, csv, {.arrival_column = "seem"}).said("did you mean `seen`"));
  CHECK(replayed(one_pipeline("topic: s", "to: out"), csv).said("give --arrival"));
}

TEST_CASE("cells are typed, and identifiers keep their spelling") {
  const auto cells = [](const std::string& source, const std::string& by) {
    const std::string csv = "t,x\n1,7\n2,007\n3,1.10\n4,\n5,True\n6,89490200001234567890\n";
    return replayed(one_pipeline("time: t, " + source, by + printing("x")), csv).payloads;
  };
  const std::string sim = R"("89490200001234567890")";
  CHECK(cells("topic: s", "") == Texts{"7", R"("007")", "1.1", "null", "true", sim});
  CHECK(cells("topic: s", "by: x, ") ==
        Texts{"7", R"("007")", R"("1.10")", "null", R"("True")", sim});
  CHECK(cells("topic: 's/{x}'", "") ==
        Texts{R"("7")", R"("007")", R"("1.10")", "null", R"("True")", sim});
}

TEST_CASE("dotted columns are paths, also when one name starts another") {
  const auto read = [](const std::string& expression) {
    const std::string csv = "a.b,t,a.b.ms,a.c\n1,9,2,3\n";
    return replayed(one_pipeline("topic: s, time: t", printing(expression)), csv).payloads;
  };
  CHECK(read("a.c") == Texts{"3"});
  CHECK(read("`a.c`") == Texts{"3"});
  CHECK(read("a.b") == Texts{"1"});
  CHECK(read("a.b.ms") == Texts{"2"});
  CHECK(read("a.b.ms + `a.b`") == Texts{"3"});
}

TEST_CASE("a bad row is named by the line where it starts") {
  const std::string yaml = one_pipeline("topic: s, time: t", printing("x"));
  const Transcript run = replayed(yaml, "t,x\n1,\"a\nb\"\n2\n3,c,\n4,d,e\n5,\"f\n6,g\n");
  CHECK(run.payloads == Texts{R"("a\nb")", R"("c")"});
  CHECK(run.said(":4: skipped: the header has 2 columns, but this row has 1"));
  CHECK(run.said(":6: skipped"));
  CHECK(run.said(":7: skipped 2 lines: a quote is not closed"));
  CHECK(replayed(yaml, "t,t\n1,2\n").said(":1: two columns are named `t`"));
}

// The first problem that a test with these expectations finds.
std::string problem_with(const std::string& expect) {
  const auto plan =
      plan_of(one_pipeline("topic: s", "to: out") + "tests: [{name: t, expect: [" + expect +
              "], input: [{at: 1s, topic: s, payload: {n: 0.3, l: [{a: 1, b: 2}]}}]}]");
  const TestResult result = run_test(plan, plan->tests.front());
  return result.passed() ? "" : result.differences.front().problem;
}

TEST_CASE("a test compares only what it names, but every message") {
  CHECK(problem_with("{topic: out}").empty());
  CHECK(problem_with("{at: 1s, topic: out, payload: {n: 0.30000000001, l: [{b: 2.0}], z: null}}")
            .empty());
  CHECK(problem_with("") == "it was not expected");
  CHECK(problem_with("{topic: out}, {topic: out}") == "it was never published");
  CHECK(problem_with("{at: 2s, topic: out}") == "it came at 1s, not 2s");
  CHECK(problem_with("{topic: out, retain: true}") == "retain is false, not true");
  CHECK(problem_with("{topic: out, payload: {n: '0.3'}}") == R"(payload.n is 0.3, not "0.3")");
  CHECK(problem_with("{topic: out, payload: {n: null}}") == "payload.n is 0.3, not null");
  CHECK(problem_with("{topic: out, payload: {z: 0}}") == "payload.z is absent, not 0");
  CHECK(problem_with("{topic: out, payload: {l: [{a: 2}]}}") == "payload.l[0].a is 1, not 2");
  CHECK(problem_with("{topic: out, payload: {l: []}}").starts_with("payload.l is ["));
}

}  // namespace
}  // namespace weir::replay
