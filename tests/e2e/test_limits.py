"""Limits that an operator changes in a running daemon, and dry runs."""

import json
import os
from contextlib import closing

import pytest
from harness import wait_for
from operating import alarms, ask, exchange, named, request, run
from pairing import Pair

FREEZERS = """
sources: {probes: {topic: "in/{device}"}}
tables:
  limits:
    file: limits.csv
    key: device
    columns:
      high: {type: number, min: -30, max: 10, unit: C, label: Upper limit, editable: true}
      wait: {type: duration, default: 0s, editable: true}
pipelines:
  warm:
    from: probes
    steps: [lookup: limits, alert: {when: value > limits.high, for: limits.wait}]
    to: out/{device}
  seen: {from: probes, steps: [select: [value]], to: "out/seen/{device}"}
"""


def start_freezers(broker, client, make_weir, env=None, more=""):
    settings = {"url": broker.url, "command_topic": "commands"}
    weir = make_weir(FREEZERS + more, start=False, main=settings)
    weir.file.with_name("limits.csv").write_text("device,high\nf1,-10\nf2,-10\n")
    weir.start(env=env)
    for device in ["f1", "f2"]:
        client.publish(f"in/{device}", -12)
        client.expect(f"out/seen/{device}")
    return weir


def highs(weir):
    return [row["cells"]["high"] for row in ask(weir, "table", "limits")["rows"]]


def test_a_limit_is_set_explained_recovered_and_ended_by_the_file(broker, client, make_weir):
    weir = start_freezers(broker, client, make_weir)
    assert "from -30 to 10" in run(weir, "set", "limits", "f1", "high=15", code=1).stderr
    assert "COLUMN=VALUE" in run(weir, "set", "limits", "f1", "high", code=2).stderr
    assert exchange(weir, request(command="set", table="limits", values={"high": 1}))["error"]
    run(weir, "set", "limits", "f1", "high=-15", "--by", "ann", "--why", "ice cream")
    assert client.expect("out/f1")[0]["state"] == "raised"
    command = {"command": "set", "table": "limits", "key": "f2", "values": {"high": -11}}
    client.publish("commands", command)
    weir.wait_log("set limits f2 high=-11 by mqtt:main")

    weir.kill()
    assert highs(weir) == [-15, -11]
    weir.start()
    table = ask(weir, "table", "limits", "f1")
    assert named(table["columns"], "high") == {
        **{"name": "high", "key": False, "editable": True, "type": "number"},
        **{"label": "Upper limit", "unit": "C", "min": -30, "max": 10, "choices": []},
    }
    (row,) = table["rows"]
    assert row["cells"] == {"device": "f1", "high": -15, "wait": "0s"}
    change = row["changed"]["high"]
    assert (change["original"], change["by"], change["why"]) == (-10, "ann", "ice cream")
    assert "-15 *" in run(weir, "table", "limits").stdout
    assert named(ask(weir, "status")["tables"], "limits")["changed_cells"] == 2
    why = run(weir, "why", "warm", "f1").stdout
    assert "ann set `high` of f1 from -10 to -15 in the table limits (ice cream)" in why
    assert "is -15 in place of -10: ann set it" in why and "f2" not in why

    weir.file.with_name("limits.csv").write_text("device,high\nf1,-5\nf2,-10\n")
    weir.wait_log("`high` of f1 is no longer -15")
    assert highs(weir) == [-5, -11]
    wait_for(lambda: alarms(weir)["f1"]["state"] == "cleared", "the clear")
    run(weir, "set", "limits", "f2", "--reset")
    assert highs(weir) == [-5, -10]
    history = ask(weir, "alerts", "--history", "--since", "1h")["history"]
    changes = [each for each in history if each["event"] == "limit_changed"]
    assert [(each["old"], each["new"], each["reason"]) for each in changes] == [
        (-10, -15, "set"),
        (-10, -11, "set"),
        (-15, -5, "file"),
        (-11, -10, "reset"),
    ]
    assert (changes[0]["by"], changes[0]["why"]) == ("ann", "ice cream")


def test_a_file_that_is_half_saved_for_a_moment_undoes_no_set(broker, client, make_weir):
    weir = start_freezers(broker, client, make_weir)
    run(weir, "set", "limits", "f2", "high=-15")
    weir.file.with_name("limits.csv").write_text("device,high\nf1,-10\n")
    wait_for(lambda: highs(weir) == [-10], "the short file")
    weir.kill()
    weir.file.with_name("limits.csv").write_text("device,high\nf1,-9\nf2,-10\n")
    weir.start()
    assert highs(weir) == [-9, -15]
    assert alarms(weir)["f2"]["state"] == "raised"


def test_a_column_that_is_renamed_in_both_files_raises_nothing(broker, client, make_weir):
    weir = start_freezers(broker, client, make_weir)
    renamed = FREEZERS.replace("high: {", "upper: {default: -20, ").replace(".high", ".upper")
    weir.file.with_name("limits.csv").write_text("device,upper\nf1,-10\nf2,-13\n")
    weir.configure(renamed)
    run(weir, "reload")
    assert client.expect("out/f2")[0]["state"] == "raised"

    # The file stays as it is, so only the default can raise this one.
    weir.configure(renamed.replace("upper: {", "ceiling: {").replace(".upper", ".ceiling"))
    run(weir, "reload")
    wait_for(lambda: "f1" in alarms(weir), "the alarm by the default")
    history = ask(weir, "alerts", "--history", "--since", "1h")["history"]
    assert [each["event"] for each in history if each.get("alert") == "warm"] == ["raised"] * 2


@pytest.mark.parametrize("how", ["reload", "restart"])
def test_a_condition_and_its_limits_change_in_one_instant(broker, client, make_weir, how):
    weir = start_freezers(broker, client, make_weir)
    if how == "restart":
        weir.stop()
    weir.configure(FREEZERS.replace("when: value >", "when: value + 10 >"))
    weir.file.with_name("limits.csv").write_text("device,high\nf1,0\nf2,-5\n")
    if how == "restart":
        weir.start()
    else:
        run(weir, "reload")
    client.expect("out/f2")
    weir.restart("kill")
    history = ask(weir, "alerts", "--history", "--since", "1h")["history"]
    notices = [(each["event"], each["key"]) for each in history if each.get("alert") == "warm"]
    assert notices == [("raised", {"device": "f2"})]
    changes = [each for each in history if each["event"] == "limit_changed"]
    assert [(each["new"], each["reason"]) for each in changes] == [(0, "file"), (-5, "file")]


def test_a_standby_takes_the_rows_of_a_reload(broker, make_weir):
    def rows_of(node):
        return named(ask(node, "status")["tables"], "limits")["rows"]

    with closing(Pair(broker, make_weir, FREEZERS, "5s")) as pair:
        for node in pair.nodes:
            node.file.with_name("limits.csv").write_text("device,high\nf1,-10\n")
        active, standby = pair.start()
        active.file.with_name("limits.csv").write_text("device,high\nf1,-10\nf2,-10\n")
        run(active, "reload")
        wait_for(lambda: rows_of(standby) == 2, "the standby's rows")


def test_why_knows_a_limit_that_was_set_before_the_journal_begins(broker, client, make_weir):
    weir = start_freezers(broker, client, make_weir, more="state: {journal: 1MiB}")
    run(weir, "set", "limits", "f1", "high=-15")
    for number in range(25):
        client.publish("in/other", {"filler": os.urandom(75_000).hex()})
        client.publish("in/f1", -20 - number)
    client.expect("out/seen/f1", 26)
    run(weir, "snapshot")
    wait_for(lambda: "keeps more" in run(weir, "why", "warm", "f1").stdout, "a trimmed journal")
    page = run(weir, "why", "warm", "f1", "--last", "100").stdout
    assert "-44 > -15" in page and "> -10" not in page


def verdict(result):
    changes = result["back_test"]["comparison"]["changes"]
    return [(each["change"], (each.get("after") or each["before"])["key"]) for each in changes]


def test_a_dry_run_of_set_tells_what_it_would_have_raised(broker, client, make_weir):
    weir = start_freezers(broker, client, make_weir)
    assert verdict(ask(weir, "set", "limits", "f1", "high=-15", "--dry-run")) == [("new", "f1")]
    assert "1 new" in run(weir, "set", "limits", "f1", "high=-15", "--dry-run").stdout
    assert "from -30" in run(weir, "set", "limits", "f1", "high=15", "--dry-run", code=1).stderr
    assert highs(weir) == [-10, -10] and alarms(weir) == {}

    run(weir, "set", "limits", "f1", "high=-15")
    assert verdict(ask(weir, "set", "limits", "f1", "--reset", "--dry-run")) == [("gone", "f1")]
    assert verdict(ask(weir, "set", "limits", "f2", "high=-15", "--dry-run")) == [("new", "f2")]


TESTS = """
tests:
  - name: a set is obeyed
    tables: {limits: [{device: t, high: "${HIGH}", spare: true}]}
    input:
      - {topic: in/t, payload: "-1"}
      - topic: commands
        at: 1m
        payload: {command: set, table: limits, key: t, values: {high: -2}}
    expect:
      - {topic: out/seen/t}
      - {at: %s, topic: out/t, payload: {data: {limits: {spare: true}}}}
"""


def test_a_dry_run_of_reload_tests_the_file_as_the_daemon_reads_it(broker, client, make_weir):
    weir = start_freezers(broker, client, make_weir, env={"HIGH": "0"})
    run(weir, "set", "limits", "f1", "high=-25", "--by", "ann")
    weir.configure(FREEZERS + TESTS % "1m")
    result = ask(weir, "reload", "--dry-run")
    assert (result["tests"]["passed"], result["cells_lost"], verdict(result)) == (1, [], [])
    assert result["back_test"]["comparison"]["same"] == 1 and "candidate" not in result

    weir.configure(FREEZERS.replace("min: -30", "min: -20") + TESTS % "2m")
    said = run(weir, "reload", "--dry-run", code=1).stdout
    assert "- high of f1 in the table limits, which ann set to -25" in said
    assert "FAIL  a set is obeyed" in said and "weir.yaml:" in said and "1 gone" in said
    assert json.loads(run(weir, "reload", "--dry-run", "--json", code=1).stdout)["valid"]
    assert highs(weir) == [-25, -10]
    assert len(ask(weir, "reload")["cells_lost"]) == 1
    assert highs(weir) == [-10, -10]
