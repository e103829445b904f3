"""The output `table`, and `weir query`."""

import json
import sqlite3
import time
from contextlib import closing

import pytest
from harness import Firehose, wait_for
from operating import ask, run

COPIES = """
sources:
  devices: {topic: "in/{device}", time: ts}
pipelines:
  copies:
    from: devices
    to: [out/all, {table: readings, keep: 1h}]
"""

SUMS = """
sources:
  devices: {topic: "in/{device}", time: ts, max_ahead: 1d}
pipelines:
  sums:
    from: devices
    idle: 1d
    steps:
      - aggregate: {window: WINDOW, lateness: 1h, fields: {s: sum(v)}}
      - set: {twice: 2 * s}
    to: [out/all, table: sums]
"""


def rows(weir, sql):
    return [tuple(row.values()) for row in ask(weir, "query", sql)]


def stored(weir, sql):
    """As any other program sees the file."""
    with closing(sqlite3.connect(f"file:{weir.state}/history.db?mode=ro", uri=True)) as database:
        return database.execute(sql).fetchall()


def test_columns_appear_with_their_fields_and_text_stays_text(make_weir, broker, client):
    weir = make_weir(COPIES, main=broker)
    assert rows(weir, "SELECT device FROM readings") == []
    now = int(time.time())
    odd = 'x"); DROP TABLE readings; --'
    client.publish("in/007", {"ts": now, "t": 1.5, "revision": 2})
    client.publish("in/007", {"ts": now, "on": True, odd: "'", "T": 2, "_id": 3, "at": {"x": [1]}})
    client.publish("in/many", {"ts": now} | {f"f{i}": i for i in range(300)})
    client.expect("out/all", 3)
    sql = (
        "SELECT _time, device, t, \"on\", at, _extra FROM readings WHERE device = '007' ORDER BY t"
    )
    expected = [
        (now, "007", None, 1, '{"x":[1]}', '{"T":2,"_id":3}'),
        (now, "007", 1.5, None, None, None),
    ]
    assert rows(weir, sql) == expected
    assert ask(weir, "query", "SELECT * FROM readings WHERE at NOTNULL")[0][odd] == "'"
    assert rows(weir, "SELECT _extra ->> 'f299' FROM readings WHERE f0 = 0") == [(299,)]
    table = run(weir, "query", "SELECT device, t FROM readings WHERE t > 0").stdout
    assert table == "device    t\n007     1.5\n"

    weir.stop()
    assert rows(weir, sql) == expected
    weir.start()
    wait_for(lambda: stored(weir, "SELECT count(*) FROM readings") == [(3,)], "the rows")
    assert stored(weir, sql) == expected


@pytest.mark.parametrize(
    ("window", "late", "revised"),
    [("1m", 30, [(5, 0), (2, 0)]), ("{gap: 1m}", 50, [(7, 0)])],
    ids=["tumbling", "session"],
)
def test_the_live_view_has_each_window_once(make_weir, broker, client, window, late, revised):
    weir = make_weir(SUMS.replace("WINDOW", window), main=broker)
    start = int(time.time()) // 60 * 60
    live = "SELECT twice / 2, _open FROM sums_live ORDER BY _time"

    def expect(seconds, value, shown):
        client.publish("in/a", {"ts": start + seconds, "v": value})
        wait_for(lambda: rows(weir, live) == shown, f"{shown} in the view")

    expect(0, 1, [(1, 1)])
    assert rows(weir, "SELECT * FROM sums") == []
    expect(100, 2, [(1, 0), (2, 1)])
    expect(600, 8, [(1, 0), (2, 0), (8, 1)])
    expect(late, 4, [*revised, (8, 1)])
    weir.restart("stop")
    closed = [(value,) for value, _ in revised]
    wait_for(lambda: stored(weir, "SELECT s FROM sums ORDER BY _time") == closed, "the revision")
    weir.stop()
    assert rows(weir, live) == [*revised, (8, 1)]


@pytest.mark.threads
def test_each_row_is_stored_once_across_kills_and_beside_a_reader(make_weir, broker, client):
    weir = make_weir(COPIES, main=broker)
    hose = Firehose(broker)
    now = int(time.time())
    totals = "SELECT count(*), count(DISTINCT n) FROM readings"
    wait_for(lambda: stored_tables(weir), "the table")
    with closing(sqlite3.connect(f"file:{weir.state}/history.db?mode=ro", uri=True)) as reader:
        reader.execute("BEGIN").execute("SELECT count(*) FROM readings")
        for batch in range(3):
            hose.publish([("in/a", {"ts": now, "n": batch * 300 + n}) for n in range(300)])
            weir.restart("kill")
        client.expect("out/all", 900)
        assert rows(weir, totals) == [(900, 900)]
        weir.restart("stop")
        wait_for(lambda: stored(weir, totals) == [(900, 900)], "all rows in the file")
    hose.close()


def stored_tables(weir):
    try:
        return stored(weir, "SELECT name FROM sqlite_master")
    except sqlite3.OperationalError:
        return []


def test_keep_is_enforced_with_no_further_input(make_weir, broker, client):
    weir = make_weir(COPIES, main=broker)
    for age in (1800, 0):
        client.publish("in/a", {"ts": time.time() - age, "age": age})
    client.expect("out/all", 2)
    weir.restart("stop")
    wait_for(lambda: ask(weir, "status")["queued"] == 0, "an empty queue")
    ages = "SELECT age FROM readings ORDER BY age"
    wait_for(lambda: stored(weir, ages) == [(0,), (1800,)], "both rows")
    weir.configure(COPIES.replace("1h", "10m"))
    ask(weir, "reload")
    wait_for(lambda: stored(weir, ages) == [(0,)], "the old row to go")

    weir.configure(COPIES.replace("1h", "2s"))
    ask(weir, "reload")
    wait_for(lambda: stored(weir, ages) == [], "the other to go")


def test_a_query_only_reads(make_weir, broker, client, tmp_path):
    weir = make_weir(COPIES, main=broker)
    client.publish("in/a", {"ts": time.time()})
    client.expect("out/all")
    weir.stop()
    before = (weir.state / "history.db").read_bytes()
    for sql in (
        "DELETE FROM main.readings",
        "SELECT 1; SELECT 2",
        f"ATTACH '{tmp_path}/other.db' AS other",
        f"VACUUM INTO '{tmp_path}/other.db'",
        "",
    ):
        assert "one statement that only reads" in run(weir, "query", sql, code=1).stderr
    assert "there are: readings" in run(weir, "query", "SELECT * FROM reading", code=1).stderr
    assert "no such column" in run(weir, "query", 'SELECT avg("tz") FROM readings', code=1).stderr
    assert json.loads(run(weir, "query", "--json", "SELECT 1 AS n; -- One.").stdout) == [{"n": 1}]
    assert (weir.state / "history.db").read_bytes() == before
    assert not (tmp_path / "other.db").exists()


def test_a_damaged_file_is_set_aside(make_weir, broker, client):
    weir = make_weir(COPIES, start=False, main=broker)
    weir.state.mkdir()
    (weir.state / "history.db").write_text("no database " * 1000)
    weir.start()
    client.publish("in/a", {"ts": time.time()})
    weir.wait_log("set aside as history.db.damaged-1")
    weir.wait_log("works again")
    wait_for(lambda: stored(weir, "SELECT count(*) FROM readings") == [(1,)], "the row")
    assert (weir.state / "history.db.damaged-1").read_text().startswith("no database")


def test_a_locked_file_is_waited_for(make_weir, broker, client):
    weir = make_weir(COPIES, start=False, main=broker)
    weir.state.mkdir()
    with closing(sqlite3.connect(weir.state / "history.db", isolation_level=None)) as backup:
        backup.execute("begin exclusive")
        weir.start()
        client.publish("in/a", {"ts": time.time()})
        weir.wait_log("database is locked")
    weir.wait_log("works again")
    wait_for(lambda: stored(weir, "SELECT count(*) FROM readings") == [(1,)], "the row")
    assert not list(weir.state.glob("*damaged*"))
