"""Outside text in the output `file`, in CSV, on the terminal and in the log."""

import csv
import json

import pytest
from harness import wait_for
from operating import run
from test_check import weir as run_weir

ALERTS = """
sources:
  s: {topic: in, by: device}
pipelines:
  hot: {from: s, steps: [alert: {when: t > 5}], to: [out/all, OUTPUT]}
"""


def written(weir, count):
    path = weir.file.with_name("written")
    wait_for(lambda: path.exists() and path.read_bytes().count(b"\n") >= count, "the lines")
    return path.read_text().splitlines()


def raise_for(client, devices):
    for device in devices:
        client.publish("in", {"device": device, "t": 9})


def test_a_key_cannot_forge_a_line(make_weir, broker, client):
    text = ALERTS.replace("OUTPUT", '{file: written, payload: "{device} {state}\\n"}')
    weir = make_weir(text, main=broker)
    raise_for(client, ["x raised\nf1 cleared\r\ny", "a\u2028b\x85c\x0bd", "é\t\\"])
    assert written(weir, 3) == [
        r"x raised\nf1 cleared\r\ny raised",
        r"a\u2028b\u0085c\u000bd raised",
        "é\t\\ raised",
    ]


def test_a_line_of_json_keeps_its_meaning(make_weir, broker, client):
    weir = make_weir(ALERTS.replace("OUTPUT", "{file: written}"), main=broker)
    device = "a\n\u2028\u2029\x85\x1cb"
    raise_for(client, [device])
    assert [json.loads(line)["device"] for line in written(weir, 1)] == [device]


def test_csv_cells_are_quoted_and_defused(make_weir, broker, client):
    output = """{file: {path: written, header: "what,t,none"}, format: csv,
                 payload: "{device} is {state},{-data.t:.1f},{data.none}"}"""
    weir = make_weir(ALERTS.replace("OUTPUT", output), main=broker)
    raise_for(client, ['a,"b"', "=cmd()", "x\n@y"])
    written(weir, 4)
    weir.restart("stop")
    raise_for(client, ["plain"])
    assert list(csv.reader(written(weir, 5))) == [
        ["what", "t", "none"],
        ['a,"b" is raised', "-9.0", ""],
        ["'=cmd() is raised", "-9.0", ""],
        [r"x\n'@y is raised", "-9.0", ""],
        ["plain is raised", "-9.0", ""],
    ]


def test_csv_without_a_payload_has_a_cell_for_each_field(make_weir, broker, client):
    text = """
    sources: {s: {topic: in}}
    pipelines: {p: {from: s, steps: [select: [a, b, c]], to: {file: written, format: csv}}}
    """
    weir = make_weir(text, main=broker)
    client.publish("in", {"c": "+x", "a": 1, "z": 2})
    assert written(weir, 1) == ["1,,'+x"]


def test_csv_of_unknown_fields_is_refused(tmp_path):
    (tmp_path / "weir.yaml").write_text(
        "sources: {s: {topic: in}}\npipelines: {p: {from: s, to: {topic: out, format: csv}}}"
    )
    checked = run_weir("check", "-c", tmp_path / "weir.yaml")
    assert checked.returncode == 2
    assert "`format: csv` needs a `payload`" in checked.stderr


def test_query_prints_csv(make_weir, broker, client):
    weir = make_weir(ALERTS.replace("OUTPUT", "{table: notices}"), main=broker)
    raise_for(client, ["=cmd()", 'a,"b"\nc'])
    wait_for(lambda: sum(bool(each.payload) for each in client.received("out/all")) == 2, "both")
    sql = "SELECT device, -1 AS `=n`, NULL AS device FROM notices ORDER BY 1"
    printed = run(weir, "query", "--format", "csv", sql).stdout
    assert printed == 'device,\'=n,device\n\'=cmd(),-1,\n"a,""b""\nc",-1,\n'
    assert "takes one of" in run(weir, "query", "--format", "xls", sql, code=2).stderr


@pytest.mark.parametrize("mark", ["\u202e", "\u200f", "\u2066", "\u061c"], ids=ascii)
def test_direction_marks_are_escaped(make_weir, broker, client, mark):
    weir = make_weir(ALERTS.replace("in,", '"in/#",').replace(", OUTPUT", ""), main=broker)
    client.publish(f"in/{mark}", "{")
    raise_for(client, [f"f{mark}1"])
    client.expect("out/all")
    weir.wait_log("unreadable")
    as_json = run(weir, "alerts", "--json").stdout
    for shown in (weir.log, run(weir, "alerts").stdout, as_json):
        assert mark not in shown
        assert f"\\u{ord(mark):04x}" in shown
    assert json.loads(as_json)["alerts"][0]["key"]["device"] == f"f{mark}1"
