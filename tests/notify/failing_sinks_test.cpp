#include <doctest/doctest.h>

#include "service/contact_watch.h"

namespace weir::test {
namespace {

TEST_CASE("a sink counts as failing only while it can heal without a new message") {
  service::FailingSinks watch;
  delivery::SinkStatus sink{.name = "hook"};
  const auto fails_at = [&](Time now) { return watch.look({&sink, 1}, now).contains("hook"); };
  sink.trouble.failure = "no";
  CHECK_FALSE(fails_at(0));
  sink.outputs.queued = 1;
  CHECK(fails_at(kMinute));

  SUBCASE("one that is out of reach stays so") { CHECK(fails_at(kDay)); }
  SUBCASE("one that refuses is given another message now and then") {
    sink.trouble.is_refusal = true;
    CHECK(fails_at(kMinute));
    CHECK(fails_at(10 * kMinute));
    CHECK_FALSE(fails_at(11 * kMinute));
    CHECK_FALSE(fails_at(kHour));
    sink.outputs.queued = 2;
    CHECK(fails_at(2 * kHour));
    CHECK_FALSE(fails_at(3 * kHour));
  }
  SUBCASE("a broker fails once an attempt to connect has, whatever waits") {
    sink = {.name = "hook", .is_broker = true};
    CHECK_FALSE(fails_at(kMinute));
    sink.problem = "connection refused";
    CHECK(fails_at(kMinute));
  }
}

}  // namespace
}  // namespace weir::test
