#include <fmt/core.h>

#include "support/harness.h"

namespace weir::test {
namespace {

std::string watching_large(std::string_view alert, std::string_view more = "") {
  return fmt::format(R"(
sources: {{s: {{topic: "in/{{device}}"}}}}
pipelines:
  p: {{from: s, to: out, steps: [where: "length(other) is distinct from 1", alert: {{{}}}]}}
  {}
)",
                     alert, more);
}

std::string with_pictures(std::size_t bytes) {
  return fmt::format(R"({{"other":"{0}","t":9,"body":{{"v":7,"image":"{0}"}},"note":"{0}"}})",
                     std::string(bytes, 'x'));
}

TEST_CASE("an excerpt of a small record is the record") {
  Harness run(watching_large("when: t > 5"));
  run.send(0, "in/a", with_pictures(1000));
  const Published notice = run.take().at(0);
  CHECK(notice["data.body.image"].size() == 1000);
  CHECK(notice["data.$omitted"] == "null");
}

TEST_CASE("an excerpt has the small fields at any depth, and counts the others") {
  Harness run(watching_large("when: body.v > 5, for: 1s"));
  run.send(0, "in/a", with_pictures(50'000));
  run.tick(2 * kSecond);
  CHECK(run.take().at(0)["data"] ==
        R"({"t":9,"body":{"v":7,"$omitted":1},"device":"a","$omitted":2})");
}

TEST_CASE("an excerpt has what the message and later pipelines read, however large") {
  Harness run(watching_large(
      R"(when: t > 5, for: 1s, message: "{length(note)}")",
      R"(q: {from: p, to: next, steps: [select: {d: data}, select: {n: length(d.body.image)}]})"));
  run.send(0, "in/a", with_pictures(50'000));
  run.tick(2 * kSecond);
  const std::vector<Published> out = run.take();
  CHECK(out.at(0)["message"] == "50000");
  CHECK(out.at(0)["data.other"] == "null");
  CHECK(out.at(1)["n"] == "50000");
}

TEST_CASE("an excerpt of very many small fields is bounded") {
  std::string payload = "{";
  for (int i = 0; i < 3000; ++i) {
    payload += fmt::format(R"("f{}":1,)", i);
  }
  Harness run(watching_large("when: temperature > 5"));
  run.send(0, "in/a", payload + R"("temperature":9})");
  const Published notice = run.take().at(0);
  CHECK(notice["data.temperature"] == "9");
  CHECK(notice.payload.size() < 5000);
}

}  // namespace
}  // namespace weir::test
