#include "input/stamp_clock.h"

#include <doctest/doctest.h>

#include "world/world.h"

namespace weir::test {
namespace {

TEST_CASE("steady time carries on across runs, whatever the wall clock did") {
  World world;
  const Stamp last{1000 * kSecond, World::kDawn};
  const auto steady_after = [&](Stamp saved, Time wall) {
    world.step_wall(wall - world.wall());
    const Stamp now = input::StampClock(world, saved).stamp();
    CHECK(now.wall == wall);
    return now.steady - saved.steady;
  };
  CHECK(steady_after(last, World::kDawn + kHour) == kHour);
  CHECK(steady_after(last, World::kDawn - kHour) == 0);
  CHECK(steady_after(last, 5 * kSecond) == 0);
  CHECK(steady_after({last.steady, kHour}, World::kDawn) == 0);
}

TEST_CASE("wall minus steady moves only with a real step") {
  World world;
  input::StampClock clock(world, std::nullopt);
  const auto offset = [&] { return clock.stamp().wall - clock.steady(); };
  const Duration before = offset();
  world.run_for(kHour);
  world.step_wall(20 * kMillisecond);
  CHECK(offset() == before);
  world.step_wall(-kMinute);
  CHECK(offset() == before - kMinute + (20 * kMillisecond));
}

}  // namespace
}  // namespace weir::test
