"""Tables and patterns in a running daemon."""

import sqlite3
from contextlib import closing

from harness import wait_for
from operating import ask, named, run

PLANT = """
sources: {probes: {topic: "in/{device}"}}
tables:
  limits: {file: %s, key: device}
  owners: {sqlite: %s, query: "select * from owners", key: device}
pipelines:
  tagged:
    from: probes
    steps: [lookup: limits, lookup: owners, select: [limits.max, owners.name]]
    to: out/tagged
  stuck:
    from: probes
    steps:
      - pattern: {match: "opened no(closed, 1h)", define: {opened: value = 1, closed: value = 0}}
"""


def test_tables_follow_their_files_and_outlive_a_crash(broker, client, make_weir, tmp_path):
    limits, plant = tmp_path / "limits.csv", tmp_path / "plant.db"

    def change(sql):
        with closing(sqlite3.connect(plant)) as database:
            database.executescript(sql)

    def tagged(count):
        client.publish("in/a", 1)
        record = client.expect("out/tagged", count)[-1]
        return record["max"], record["name"]

    limits.write_text("device,max\na,1\n")
    change("create table owners (device, name); insert into owners values ('a', 'north')")
    weir = make_weir(PLANT % (limits, plant), main=broker)
    assert tagged(1) == (1, "north")
    assert "no(closed, 1h)" in run(weir, "state", "stuck").stdout

    limits.write_text("device,max\na,2\nb,3\n")
    change("update owners set name = 'south'")
    weir.wait_log("table limits was read again")
    weir.wait_log("table owners was read again")
    assert tagged(2) == (2, "south")

    limits.write_text('device,max\na,"9')
    assert "a quote is not closed" in run(weir, "reload", code=2).stderr
    wait_for(lambda: ask(weir, "status")["queued"] == 0, "delivery")
    weir.restart("kill")
    wait_for(lambda: "table_unreadable" in str(ask(weir, "status")["problems"]), "the problem")
    assert named(ask(weir, "status")["tables"], "limits")["rows"] == 2
    assert tagged(3) == (2, "south")


COMPARED = """
sources: {probes: {topic: "in/{device}"}}
tables: {limits: {file: limits.csv, key: device}}
pipelines:
  hot: {from: probes, steps: [lookup: limits, alert: {when: value > limits.high}], to: out/hot}
"""


def test_a_word_for_a_limit_gets_in_by_no_reload_or_restart(broker, client, make_weir):
    weir = make_weir(COMPARED, start=False, main=broker)
    limits = weir.file.with_name("limits.csv")
    limits.write_text("device,high\na,-10\n")
    weir.start()
    limits.write_text("device,high\na,minus ten\n")
    assert "`high` is read as a number" in run(weir, "reload", code=2).stderr
    weir.restart("stop")
    wait_for(lambda: "table_unreadable" in str(ask(weir, "status")["problems"]), "the problem")
    client.publish("in/a", 40)
    assert client.expect("out/hot")[0]["state"] == "raised"
