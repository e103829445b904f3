#include "service/daemon.h"

#include <doctest/doctest.h>

#include <future>
#include <string>
#include <thread>

#include "support/mosquitto.h"
#include "world/rig.h"

namespace weir::test {
namespace {

service::DaemonStatus status_of(service::Daemon& daemon) {
  std::promise<service::DaemonStatus> answer;
  std::future<service::DaemonStatus> status = answer.get_future();
  daemon.post([&](service::Core& core) { answer.set_value(core.status()); });
  return status.get();
}

void post_readings(service::Daemon& daemon) {
  for (int count = 0; count < 500; ++count) {
    daemon.post(
        [](service::Core& core) { core.apply(input::MessageInput{"default", "in/a", "1"}); });
  }
}

TEST_CASE(
    "work posted from many threads runs on the engine's, and its effect outlives the daemon") {
  const Workspace files;
  const std::string folder = files.path("state");
  Mosquitto broker;
  const auto plan = plan_from(
      counting("state: {journal: 64KiB}\nbrokers: {default: {url: '" + broker.url() + "'}}"));
  for (const std::uint64_t run : {0, 1, 2}) {
    const auto daemon = service::Daemon::open(plan, folder);
    REQUIRE(daemon);
    (*daemon)->start();
    // On a slow machine a start leaves some of the journal to the engine's thread.
    CHECK(eventually([&] { return status_of(**daemon).outputs.queued == run * 1000; }));
    std::thread other(post_readings, std::ref(**daemon));
    (*daemon)->post([&](service::Core& core) { core.reload(plan); });
    post_readings(**daemon);
    other.join();
    CHECK(status_of(**daemon).outputs.queued == (run + 1) * 1000);
    if (run != 1) {
      CHECK((*daemon)->stop());
    }
  }

  broker.start();
  const auto daemon = service::Daemon::open(plan, folder);
  REQUIRE(daemon);
  (*daemon)->start();
  CHECK(eventually([&] { return status_of(**daemon).outputs.delivered == 3000; }));
  CHECK((*daemon)->stop());
}

}  // namespace
}  // namespace weir::test
