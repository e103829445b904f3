// The table's file is real; the state's disk, the clock and the broker are simulated.

#include "support/workspace.h"
#include "world/rig.h"

namespace weir::test {
namespace {

class TableRig : public Rig {
 public:
  std::string yaml() const {
    return "tables: {limits: {key: device, file: '" + workspace_.path("limits.csv") + R"('}}
sources: {sensors: {topic: "in/{device}"}}
pipelines:
  sum: {from: sensors, steps: [lookup: limits, set: {n: total(limits.max)}],
        to: {topic: sum, payload: "{n}"}}
)";
  }

  void write(std::string_view text, Duration then = 2 * kSecond) {
    workspace_.write("limits.csv", text);
    world.run_for(then);
  }
  std::string add_limit() {
    send("1");
    return last_on("sum");
  }

 private:
  Workspace workspace_;
};

TEST_CASE_FIXTURE(TableRig, "a recovery gives each message the rows that it had met") {
  start(yaml());
  write("device,max\na,1\n");
  CHECK(add_limit() == "1");
  write("device,max\na,20\n");
  CHECK(add_limit() == "21");
  world.kill();
  write("device,max\na,300\n");
  start(yaml());
  world.run_for(2 * kSecond);
  CHECK(add_limit() == "321");
}

TEST_CASE_FIXTURE(TableRig, "rows that do not fit the configuration are refused") {
  std::string config = yaml();
  config.replace(config.find("total(limits.max)"), 17, "value + limits.max");
  start(config);
  write("device,max\na,1\n");
  std::string cause = "`max` is read as a number, but for `a` it is `ten`";
  SUBCASE("a word for a number") { write("device,max\na,ten\n"); }
  SUBCASE("a renamed column") {
    write("device,mxa\na,10\n");
    cause = "reads `limits.max`, but there is no such column; did you mean `mxa`?";
  }
  CHECK(world.logged(cause) == 1);
  CHECK(add_limit() == "2");
  restart(config);
  world.run_for(2 * kSecond);
  CHECK(add_limit() == "2");
  REQUIRE(status().table_problems.size() == 1);
  CHECK(status().table_problems.front().message.ends_with(cause));
}

TEST_CASE_FIXTURE(TableRig, "the log names the first cells that a change alters") {
  start(yaml());
  write("device,max,note\na,1,x\nb,2,y\nc,3,z\n");
  write("device,max\nd,4\nb,\na,-1\n");
  CHECK(world.logged("table limits has changed: the column `note` is gone; the row d is new; "
                     "`max` of b from 2 to empty; `max` of a from 1 to -1; the row c is gone") ==
        1);
  std::string longer = "device,max\nd,4\nb,\na,-1\n";
  for (int row = 0; row < 25; ++row) {
    longer += "n" + std::to_string(row) + ",1\n";
  }
  write(longer);
  CHECK(world.logged("the row n9 is new; and 15 more") == 1);
}

TEST_CASE_FIXTURE(TableRig, "a broken table keeps its rows, also across a restart, and says why") {
  start(yaml());
  write("device,max\na,1\n");
  write("device,max\na,20\nb", kMinute);
  CHECK(world.logged("line 3: the header has 2 columns") == 1);
  CHECK(add_limit() == "1");
  restart(yaml());
  world.run_for(2 * kSecond);
  CHECK(add_limit() == "2");
  CHECK(status().table_problems.size() == 1);
  write("device,max\na,20\nb,3\n");
  CHECK(add_limit() == "22");
  CHECK(status().table_problems.empty());
}

TEST_CASE_FIXTURE(TableRig, "a last line with no end is believed only after a longer rest") {
  start(yaml());
  write("device,max\na,1\n");
  write("device,max\na,20");
  CHECK(add_limit() == "1");
  world.run_for(input::TableWatch::kRestIfCut);
  CHECK(add_limit() == "21");
}

}  // namespace
}  // namespace weir::test
