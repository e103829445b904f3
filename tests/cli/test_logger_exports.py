"""Files as data loggers and utilities export them."""

import json
import os
import subprocess
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

CONFIG = """\
sources:
  log: {topic: "log/{id}", time: at, timezone: Europe/Berlin}
pipelines:
  echo:
    from: log
    steps: [where: changed(v), select: {at: $time, v: v}]
    to: out
"""


@pytest.fixture
def replay(tmp_path):
    def run(data, *options, config=CONFIG, piped=False):
        for name, content in (("weir.yaml", config), ("data", data)):
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        words = ["replay", "-c", "weir.yaml", "-" if piped else "data", *options]
        return subprocess.run(
            [os.path.abspath(os.environ["WEIR"]), *words],
            input=data if piped else "",
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
            timeout=60,
        )

    return run


def read(result):
    assert result.returncode == 0, result.stderr
    payloads = [json.loads(line)["payload"] for line in result.stdout.splitlines()]
    return sorted((each["at"], each["id"], each["v"]) for each in payloads)


def readings(start, minutes, count, ids="a"):
    first = datetime.fromisoformat(start).replace(tzinfo=UTC)
    return [(first + timedelta(minutes=minutes * n), id, n) for n in range(count) for id in ids]


def local(at, date="%F %R"):
    return f"{at.astimezone(ZoneInfo('Europe/Berlin')):{date}}"


def sheet(rows, date="%F %R", header="at,id,v\n"):
    return header + "".join(f"{local(at, date)},{id},{v}\n" for at, id, v in rows)


def expected(rows):
    return [(f"{at:%FT%TZ}", id, v) for at, id, v in rows]


MIDNIGHT = readings("2025-03-14T22:00", 30, 5)


@pytest.mark.parametrize("date", ["%y/%m/%d", "%y-%m-%d", "%y.%m.%d", "%d/%m/%y", "%d.%m.%y"])
def test_the_year_is_at_the_end_that_makes_the_rows_follow_each_other(replay, date):
    assert read(replay(sheet(MIDNIGHT, date + " %R"))) == expected(MIDNIGHT)


def test_one_day_does_not_tell_where_the_year_is(replay):
    data = sheet(MIDNIGHT[:2], "%y/%m/%d %R")
    refused = replay(data)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "date_order: year_first" in refused.stderr
    assert read(replay(data, "--date-order", "year_first")) == expected(MIDNIGHT[:2])


@pytest.mark.parametrize("count", [2, 3, 400])
def test_the_newest_row_may_be_first(replay, count):
    rows = readings("2025-03-14T22:00", 30, count, "ab")
    rising = replay(sheet(rows))
    assert read(rising) == expected(rows)
    objects = [json.dumps({"at": local(at), "id": id, "v": v}) for at, id, v in rows[::-1]]
    assert replay("\n".join(objects)).stdout == rising.stdout
    assert replay(sheet(rows[::-1]), piped=True).stdout == rising.stdout
    assert replay(sheet(rows[::-1]), "--arrival", "at").stdout == rising.stdout


def test_the_order_of_rows_is_judged_for_each_device(replay):
    def by_device(rows, falling):
        return sorted(rows, key=lambda row: (row[1], -row[2] if row[1] in falling else row[2]))

    for count, falling in ((2, "abc"), (4, "b"), (40, "a"), (40, "ac"), (40, "")):
        rows = readings("2025-03-14T22:00", 30, count, "abc")
        assert read(replay(sheet(by_device(rows, falling)))) == expected(rows)

    # The newest round is first, and each lists its devices as they were read, a minute apart.
    rows = readings("2025-03-14T22:00", 30, 5, "abcd")
    rows = [(at + timedelta(minutes="abcd".index(id)), id, v) for at, id, v in rows]
    assert read(replay(sheet(sorted(rows, key=lambda row: -row[2])))) == expected(rows)


def test_24_o_clock_is_the_start_of_the_next_day(replay):
    data = "at,id,v\n2025-12-31 23:30,a,0\n2025-12-31 24:00:00,a,1\n2026-01-01T24:00Z,a,2\n"
    times = ["2025-12-31T22:30:00Z", "2025-12-31T23:00:00Z", "2026-01-02T00:00:00Z"]
    assert [at for at, _, _ in read(replay(data))] == times


@pytest.mark.parametrize("minutes", [10, 30, 60])
@pytest.mark.parametrize(
    "order",
    [
        lambda row: row[0],
        lambda row: local(row[0]),
        lambda row: (local(row[0]), row[1]),
        lambda row: (row[1], row[0]),
        lambda row: -row[0].timestamp(),
    ],
)
def test_the_repeated_hour_is_two_hours(replay, minutes, order):
    rows = readings("2025-10-25T21:00", minutes, 480 // minutes, "ab")
    assert read(replay(sheet(sorted(rows, key=order)))) == expected(rows)


@pytest.mark.parametrize(
    "header",
    [
        '"TOA5","hut","CR1000","1234"\n"at","id","v"\n"TS","","Deg C"\n"","Smp","Avg"\n',
        ",Serial,Meter\n,id,v\n,,Counter\nat,,kWh\n",
        ",id,v\ndd.MM.yyyy HH:mm,,kWh\n",
    ],
)
def test_rows_of_units_are_no_data_but_may_name_the_time(replay, header):
    assert read(replay(sheet(MIDNIGHT, header=header))) == expected(MIDNIGHT)


def test_dropping_most_rows_is_a_failure_with_a_cause(replay):
    rows = readings("2025-03-14T22:00", 30, 9)
    result = replay(sheet([rows[-1], *rows[:-1]]))
    assert result.returncode == 1
    assert "8 of 9 records were dropped, chiefly as `late`" in result.stderr
    assert replay(sheet([*rows[1:], rows[0]])).returncode == 0


def test_the_encoding_of_a_configuration_spares_inputs_in_utf_8(replay):
    config = ("# Kühlraum\n" + CONFIG).encode("cp1252")
    rows = readings("2025-03-14T22:00", 30, 1, ["Küche"])
    message = {"tst": f"{rows[0][0]:%FT%TZ}", "topic": "log/Küche", "payload": {"v": 0}}
    for data in (sheet(rows), json.dumps(message, ensure_ascii=False)):
        assert read(replay(data, "--encoding", "cp1252", config=config)) == expected(rows)
