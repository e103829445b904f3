"""Files give the same result however they were saved, or a message that says why not."""

import csv
import io
import json
import os
import re
import subprocess
from datetime import datetime

import pytest

CONFIG = """\
# Kühlräume
sources:
  probes: {topic: "probe/{room}", time: taken_at}
pipelines:
  echo:
    from: probes
    steps:
      - select: {at: $time, twice: temp * 2, unit: "'°C €'"}
    to: out
"""
HEADER = ["taken_at", "room", "temp"]
ROWS = [
    (datetime(2026, 3, 2, 9, 5), "Küche", -1.25),
    (datetime(2026, 3, 2, 21, 5), "007", None),
    (datetime(2026, 3, 14, 0, 0), "a;b, c", 1234.5),
]
EXPECTED = [
    {"room": room, "at": f"{at:%FT%TZ}", "twice": temp and temp * 2, "unit": "°C €"}
    for at, room, temp in ROWS
]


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


def payloads(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line)["payload"] for line in result.stdout.splitlines()]


def sheet(header=HEADER, date="%F %T", number=str, missing="", first=None, **dialect):
    rows = [[f"{at:{date}}", room, number(temp) if temp else missing] for at, room, temp in ROWS]
    if first:
        rows = [[first(index), *row] for index, row in enumerate(rows)]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows([header, *rows])
    return text.getvalue()


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


OBJECTS = [dict(zip(HEADER, (f"{at:%F %T}", *rest), strict=True)) for at, *rest in ROWS]
MESSAGES = [{"tst": o["taken_at"], "topic": f"probe/{o['room']}", "payload": o} for o in OBJECTS]


def json_lines(values, **options):
    return "".join(json.dumps(value, ensure_ascii=False, **options) + "\n" for value in values)


SAVES = {
    "utf-8": lambda text: text.encode(),
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
}
UNMARKED = ["windows-1252", "utf-16le", "utf-16be"]

FORMS = {
    "semicolons": sheet(delimiter=";"),
    "tabs": sheet(delimiter="\t"),
    "all quoted": sheet(quoting=csv.QUOTE_ALL),
    "german": sheet(delimiter=";", number=german, date="%d.%m.%y %H:%M"),
    "quoted decimal commas": sheet(number=german),
    "american": sheet(number="{:,}".format, date="%-m/%-d/%Y %-I:%M %p"),
    "british": sheet(date="%d/%m/%Y %H:%M"),
    "month names": sheet(date="%b %-d, %Y %T"),
    "title": "Cold rooms; March,,\n,,\n# exported today\n" + sheet() + ",,\n\n",
    "separator hint": "sep=;\n" + sheet(delimiter=";"),
    "other headers": sheet([" Taken At ", "ROOM", "Temp (°C)"]),
    "totals": sheet() + "Total,,1233.25\n",
    "R's write.csv": sheet(["", *HEADER], first=str, missing="NA"),
    "R's write.table": sheet(first=str, delimiter=" ", quoting=csv.QUOTE_ALL),
    "pandas": sheet(["", *HEADER], first=str, date="%F %T+00:00"),
    "pandas' records": json.dumps(OBJECTS),
    "indented rows": json.dumps(OBJECTS, indent=2),
    "capture through jq": json_lines(MESSAGES, indent=2),
    "capture as an array": json.dumps(MESSAGES),
}


@pytest.mark.parametrize("save", SAVES.values(), ids=SAVES)
def test_every_encoding_of_every_kind_of_file(replay, save):
    for data in (sheet(), json_lines(OBJECTS), json_lines(MESSAGES)):
        assert payloads(replay(save(data), config=save(CONFIG))) == EXPECTED


@pytest.mark.parametrize("encoding", UNMARKED)
def test_an_encoding_with_no_mark_must_be_named(replay, encoding):
    for text in (sheet(), json_lines(OBJECTS), json_lines(MESSAGES)):
        data = text.encode(encoding)
        refused = replay(data)
        assert (refused.returncode, "che" in refused.stdout) == (1, False)
        assert re.search(r"(line |data:)[12]\b.* not UTF-8.*--encoding", refused.stderr)
        for config in (CONFIG, CONFIG.encode(encoding)):
            assert payloads(replay(data, "--encoding", encoding, config=config)) == EXPECTED


def test_a_configuration_in_another_code_page_is_not_guessed_at(replay, tmp_path):
    included = "# Plant\nsources: {s: {topic: цех/+}}\n"
    (tmp_path / "more.yaml").write_bytes(included.encode("windows-1251"))
    config = "include: more.yaml\npipelines: {p: {from: s, to: итог}}\n"
    data = json.dumps({"tst": 0, "topic": "цех/1", "payload": {"v": 1}})
    refused = replay(data, config=config)
    assert refused.returncode == 2
    assert re.search("more.yaml: line 2 is not UTF-8.*--encoding", refused.stderr)
    assert json.loads(replay(data, "--encoding=cp1251", config=config).stdout)["topic"] == "итог"
    assert "no encoding `cp12`" in replay(data, "--encoding=cp12", config=config).stderr


def test_a_capture_keeps_the_bytes_that_a_device_sent(replay):
    config = "sources: {s: {topic: s, format: cbor}}\npipelines: {p: {from: s, to: out}}"
    data = b'{"tst": 0, "topic": "s", "payloadlen": 4, "payload": "\xa1av\xf5"}\n'
    assert payloads(replay(data, config=config)) == [{"v": True}]


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_from_a_file_and_a_pipe(replay, form):
    assert payloads(replay(form)) == EXPECTED
    assert payloads(replay(form, piped=True)) == EXPECTED


@pytest.mark.parametrize(
    ("row", "named", "option", "key", "field", "value"),
    [
        (
            "01/02/2026,a,1",
            "--date-order",
            "--date-order=day_first",
            "date_order: day_first",
            "at",
            "2026-02-01T00:00:00Z",
        ),
        ('2026-01-01,a,"1,234"', "--decimal", "--decimal=comma", "decimal: comma", "twice", 2.468),
        ("20260131,a,1", "`parse_time`", None, "time_unit: s", "at", "1970-08-23T11:48:51Z"),
        ("46023.5,a,1", "`time_unit`", None, "time_unit: excel", "at", "2026-01-01T12:00:00Z"),
    ],
)
def test_a_doubt_names_what_settles_it(replay, row, named, option, key, field, value):
    data = f"taken_at,room,temp\n{row}\n"
    refused = replay(data)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "data:2:" in refused.stderr and named in refused.stderr
    settled = CONFIG.replace("time: taken_at", f"time: taken_at, {key}")
    assert payloads(replay(data, config=settled))[0][field] == value
    assert not option or payloads(replay(data, option))[0][field] == value


def test_a_column_with_its_own_pattern_is_left_as_written(replay):
    config = CONFIG.replace("time: taken_at", "time: \"parse_time(taken_at, '%d/%m/%Y %H:%M')\"")
    assert payloads(replay(FORMS["british"], config=config)) == EXPECTED


def test_what_cannot_be_read_says_why(replay):
    assert "the nearest is `tmep`" in replay(sheet(["taken_at", "room", "tmep"])).stderr
    assert "save the sheet as CSV" in replay(b"PK\x03\x04\x14\0").stderr
    assert "no-break space" in replay("", config=CONFIG.replace("to: ", "to:\u00a0")).stderr


LOOKUP = """\
tables: {limits: {file: limits.csv, key: room}}
sources: {probes: {topic: "probe/{room}", time: taken_at}}
pipelines:
  echo: {from: probes, steps: [lookup: {table: limits}, select: {high: limits.temp}], to: out}
"""


def test_a_table_in_every_encoding_and_form(replay, tmp_path):
    tables = [save(sheet()) for save in SAVES.values()]
    tables += [form.encode() for form in FORMS.values() if form[0] not in "[{"]
    for table in tables:
        (tmp_path / "limits.csv").write_bytes(table)
        found = payloads(replay(sheet(), config=LOOKUP))
        assert found == [{"room": room, "high": temp} for _, room, temp in ROWS], table


@pytest.mark.parametrize("encoding", UNMARKED)
def test_a_table_names_its_own_encoding(replay, tmp_path, encoding):
    (tmp_path / "limits.csv").write_bytes(sheet().encode(encoding))
    refused = replay(sheet(), config=LOOKUP)
    assert refused.returncode == 2
    assert re.search("line [12] is not UTF-8.*the table's `encoding`", refused.stderr)
    named = LOOKUP.replace("key: room", f"key: room, encoding: {encoding}")
    assert payloads(replay(sheet(), config=named))[0] == {"room": "Küche", "high": -1.25}


PASS_ON = "sources: {s: {topic: s}}\npipelines: {p: {from: s, to: out}}\n"


def capture_of(*values):
    return json_lines({"tst": 0, "topic": "s", "payload": value} for value in values)


def test_results_as_csv_have_every_column_and_no_formula(replay):
    data = capture_of(
        {"n": -1.5, "note": "=1+1", "topic": "own"},
        {"m": {"k": [1, 2]}, "note": 'a "b"\n@c', "-x": "-7"},
    )
    rows = list(csv.reader(io.StringIO(replay(data, "--format", "csv", config=PASS_ON).stdout)))
    start = ["1970-01-01T00:00:00Z", "p", "out"]
    assert rows == [
        ["tst", "pipeline", "topic", "n", "note", "payload.topic", "m.k", "'-x"],
        [*start, "-1.5", "'=1+1", "own", "", ""],
        [*start, "", 'a "b"\n\'@c', "", "[1,2]", "-7"],
    ]


def test_results_as_a_table_are_aligned_and_cannot_steer_the_terminal(replay):
    data = capture_of({"n": 5, "note": "\x1b[2J"}, {"n": 120})
    assert replay(data, "--format", "table", config=PASS_ON).stdout.splitlines() == [
        "tst                   pipeline  topic    n  note",
        "1970-01-01T00:00:00Z  p         out      5  \\x1b[2J",
        "1970-01-01T00:00:00Z  p         out    120",
    ]
    assert "capture, csv, table" in replay(data, "--format", "xml").stderr
