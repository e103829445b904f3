#include "config/loading.h"

namespace weir::config {
namespace {

std::string with_night(const std::string& step) {
  return "schedules: {night: {timezone: UTC, times: 22:00-06:00}}\n" + with_steps({step});
}

TEST_CASE("a wrong schedule is refused where it is written") {
  refused("schedules: {§a: {times: [sat]}}", "timezone");
  refused("schedules: {§a: {timezone: UTC}}", "needs `times` or a `table`");
  refused("schedules: {a: {timezone: §Europe/Berln, times: [sat]}}", "unknown time zone");
  refused("schedules: {a: {timezone: UTC, times: [sat, §sun 7-9]}}", "`sun 7-9` is no entry");
  refused("schedules: {a: {timezone: UTC, table: §work}}", "unknown table");
  const std::string from_table = "\nschedules: {a: {timezone: UTC, table: work}}";
  refused("tables: {§work: {key: job, rows: [{job: j, times: soon}]}}" + from_table,
          "in `times` for `j`, `soon` is no entry");
  refused(
      "tables: {§work: {key: job, rows: [{job: j, times: 'mon,wed 08:00-10:00'}]}}" + from_table,
      "give each day its hours");
  refused("tables: {§work: {key: job, rows: [{job: j, time: sat}]}}" + from_table,
          "no such column");
  refused("schedules: {§p: {timezone: UTC, times: [sat]}}\n" + with_steps({"alert: {when: a > 1}"}),
          "already an alert named `p`");
}

TEST_CASE("a schedule's name is checked wherever it is used") {
  refused(with_night("where: during(§'nigth')"), "did you mean `night`?");
  refused(with_night("where: during(§night)"), "write `during('night')`");
  refused(with_steps({"where: during(§shift)"}), "there are no schedules");
  refused(with_night("alert: {when: a > 1, unless: §nigth}"), "did you mean `night`?");
  valid(
      with_night("aggregate: {window: 1h, fields: {n: count() filter (where during('night')), "
                 "dark: during('night')}}"));
}

TEST_CASE("a switch's keys must fit together") {
  refused(with_steps({"switch: {on_when: a > 1, §stale: 1m}"}), "needs `fallback`");
  refused(with_steps({"switch: {on_when: a > 1, §fallback: on}"}), "needs `stale`");
  refused(with_steps({"switch: {on_when: a > 1, §watch: [d]}"}), "needs `stale`");
  refused(with_steps({"switch: {on_when: a > 1}", "§switch: {on_when: state = 'on'}"}),
          "at most one switch");
  warned(with_steps({"alert: {when: a > 1}", "§switch: {on_when: state = 'raised'}"}),
         "follows an alert");
  warned(with_steps({"aggregate: {window: 1m, fields: {x: 'max(latest(a, 1h))'}}",
                     "switch: {on_when: §x > 1}"}),
         "the switch learns of it only from the next record");
}

}  // namespace
}  // namespace weir::config
