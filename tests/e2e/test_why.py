"""`weir why`, and back-testing on the journal."""

import json
import random
import resource

import pytest
from harness import Firehose, wait_for
from operating import alarms, ask, lines_of, named, run

FREEZERS = """
sources:
  freezers: {topic: "in/{room}/{device}"}
pipelines:
  warm:
    from: freezers
    steps:
      - where: temp < 60
      - alert: {when: temp > -15, clear: temp < -17}
    to: out/{device}
  slow:
    from: freezers
    steps:
      - alert: {when: temp > -15, for: 1h}
  open_door:
    from: freezers
    steps:
      - alert: {when: dor = 'open'}
"""


def feed(weir, client, readings):
    before = ask(weir, "status")["messages"]
    for topic, payload in readings:
        client.publish(f"in/{topic}", payload)
    wait_for(lambda: ask(weir, "status")["messages"] == before + len(readings), "the readings")


def told(answer):
    return [line["text"] for entry in answer["entries"] for line in entry["lines"]]


@pytest.fixture
def weir(make_weir, broker, client):
    weir = make_weir(FREEZERS, main=broker)
    readings = [("a/f1", {"temp": temp, "door": "shut"}) for temp in (-20, -10.5, 85)]
    readings += [("a/f2", {"temp": temp}) for temp in (-20, -12, -19)]
    feed(weir, client, [*readings, ("a/f1", "{broken"), ("b/f3", "{broken")])
    return weir


def test_it_tells_why_an_alert_was_raised_or_not(weir):
    answer = ask(weir, "why", "warm", "a/f1")
    (alert,) = answer["alerts"]
    assert alert["state"] == "raised"
    assert "when `temp > -15` is true: -10.5 > -15" in " ".join(alert["reasons"])
    assert {"`temp < 60` is false: 85 < 60", "filters it out", "sent to out/f1"} <= set(
        told(answer)
    )
    assert {entry["key"] for entry in answer["entries"]} == {"a/f1", "in/a/f1"}
    (note,) = answer["notes"]
    assert note.startswith("In freezers, 1 record was dropped as unreadable")
    assert "when this state began" in answer["horizon"][0]

    page = run(weir, "why", "slow", "device=f1").stdout
    deadline = alarms(weir)["f1"]["raises_at"]
    assert f"slow is pending: it is raised at {deadline[:19]}" in page
    assert "`for` asks for 1h" in run(weir, "why", "slow", "a/f2").stdout
    assert "warm is not raised: it cleared at" in run(weir, "why", "warm", "a/f2").stdout

    page = run(weir, "why", "open_door", "a/f1").stdout
    assert "The field `dor` never arrives" in page
    assert "are device, door, room, temp. Did you mean `door`?" in page


def test_a_question_that_misses_gets_help(weir):
    assert "did you mean 'warm'" in run(weir, "why", "wram", "a/f1", code=1).stderr
    assert "such as a/f1, a/f2" in run(weir, "why", "warm", "room=a", code=1).stderr
    assert "Did you mean `a/f1`?" in run(weir, "why", "warm", "a/f11").stdout
    assert "--since needs" in run(weir, "why", "warm", "--since", "5", code=2).stderr


@pytest.mark.parametrize("command", ["why", "state"])
def test_part_of_a_key_is_not_taken_for_a_quiet_device(weir, command):
    for key in ["f1", "sensor=f1"]:
        refusal = run(weir, command, "warm", key, code=1)
        assert refusal.stdout == ""
        assert "give room/device, or some of those fields, as in device=f1" in refusal.stderr


def test_an_alert_stands_for_its_pipeline(weir):
    weir.configure(FREEZERS.replace("{when: dor", "{name: ajar, when: dor"))
    run(weir, "reload")
    assert ask(weir, "why", "ajar", "a/f1")["pipeline"] == "open_door"
    assert "ajar" in run(weir, "state", "ajar", "a/f1").stdout


def test_it_follows_reloads_and_commands_and_needs_no_daemon(weir, client):
    run(weir, "shelve", "warm", "a/f2", "--for", "1h", "--by", "night shift")
    weir.configure(FREEZERS.replace("when: temp > -15, clear", "when: temp > -5, clear"))
    run(weir, "reload")
    feed(weir, client, [("a/f2", {"temp": -3})])
    live = ask(weir, "why", "warm", "a/f2")
    assert "when `temp > -15` is true: -12 > -15" in told(live)
    assert "when `temp > -5` is true: -3 > -5" in told(live)
    assert "not been announced; shelved by night shift" in live["alerts"][0]["summary"]
    weir.kill()
    files = weir.state_files()
    after = ask(weir, "why", "warm", "a/f2")
    assert (after["running"], after["alerts"], told(after)) == (False, live["alerts"], told(live))
    assert weir.state_files() == files


def reasons(weir, pipeline, key):
    (alert,) = ask(weir, "why", pipeline, key)["alerts"]
    return " ".join(alert["reasons"])


def test_an_edited_condition_is_not_credited_with_the_old_ones_records(weir, client):
    feed(weir, client, [("a/f4", {"temp": -16})] * 2)
    weir.configure(FREEZERS.replace("when: temp > -15, clear", "when: temp > -15.5, clear"))
    run(weir, "reload")
    assert "`temp > -15` was true for none of 2 records" in reasons(weir, "warm", "a/f4")


def test_a_raise_by_a_refresh_names_its_cause(weir, client):
    feed(weir, client, [("a/f4", {"temp": -16})])
    weir.configure(FREEZERS.replace("when: temp > -15, clear", "when: temp > -16.5, clear"))
    run(weir, "reload")
    said = reasons(weir, "warm", "a/f4")
    assert "the configuration was reloaded, so warm judges the record of" in said
    assert "is true: -16 > -16.5" in said


def test_a_later_refresh_is_not_given_as_the_cause_of_a_raise(weir, client):
    feed(weir, client, [("a/f4", {"temp": -16})])
    for edit in ("-16.5", "-15.5, severity: critical"):
        weir.configure(FREEZERS.replace("when: temp > -15, clear", f"when: temp > {edit}, clear"))
        run(weir, "reload")
    (alert,) = ask(weir, "why", "warm", "a/f4")["alerts"]
    assert "is true: -16 > -16.5" in alert["reasons"][1]


def test_a_raise_by_silence_is_not_put_down_to_the_condition(make_weir, broker, client):
    weir = make_weir(FREEZERS.replace("clear: temp < -17", "missing: 1s"), main=broker)
    feed(weir, client, [("a/f1", {"temp": -20})])
    client.expect("out/f1")
    feed(weir, client, [("a/f1", {"temp": -20})])
    assert "`missing` allows 1s" in reasons(weir, "warm", "a/f1")


def test_with_a_failing_disk_it_tells_the_daemons_state(weir, client):
    resource.prlimit(weir.process.pid, resource.RLIMIT_FSIZE, (100, resource.RLIM_INFINITY))
    feed(weir, client, [("a/f2", {"temp": -1})])
    weir.wait_log("the disk is failing")
    answer = ask(weir, "why", "warm", "a/f2")
    weir.kill()
    assert answer["alerts"][0]["state"] == "raised"
    assert any("disk is failing" in note for note in answer["notes"])


def test_a_key_that_found_no_room_is_told_so(make_weir, broker, client):
    weir = make_weir(FREEZERS.replace("  slow:\n", "  slow:\n    max_keys: 1\n"), main=broker)
    feed(weir, client, [("a/f1", {"temp": 0}), ("a/f2", {"temp": 0})])
    assert "dropped as too_many_keys" in run(weir, "why", "slow", "a/f2").stdout


def test_beyond_the_journal_it_takes_up_the_daemons_state(make_weir, broker, client):
    weir = make_weir("state: {journal: 1MiB}" + FREEZERS, main=broker)
    feed(weir, client, [("a/f1", {"temp": -10})])
    raised_at = ask(weir, "alerts", "--history")["history"][0]["since"]
    noise = random.Random(1).randbytes  # The journal is compressed, so a pattern would not fill it.
    feed(weir, client, [("a/other", {"filler": noise(50_000).hex()}) for _ in range(40)])
    run(weir, "snapshot")
    wait_for(lambda: "keeps more" in run(weir, "why", "warm", "a/f1").stdout, "a trimmed journal")
    feed(weir, client, [("a/f1", {"temp": -16})])
    answer = ask(weir, "why", "warm", "a/f1")
    (alert,) = answer["alerts"]
    assert alert["state"] == "raised"
    assert raised_at[:19] in alert["summary"]
    assert "further back than the journal reaches" in alert["reasons"][0]
    assert "clear `temp < -17` is false: -16 < -17" in told(answer)


def test_an_alert_is_tuned_on_the_journal(make_weir, broker, client):
    weir = make_weir(FREEZERS, main=broker)
    feed(weir, client, [("a/f1", {"temp": temp}) for temp in (-20, -14, -18) * 4])
    feed(weir, client, [("a/f2", {"temp": temp}) for temp in (-14, -18)])
    result = ask(weir, "tune", "warm")
    assert (result["messages"], result["current"]["alarms"]) == (14, 5)
    assert result["suggestion"] == {"for": "10s"}
    assert ask(weir, "tune", "warm", "--key", "a/f2")["current"]["alarms"] == 1


def test_it_names_no_deadline_for_silence_while_the_broker_is_down(make_weir, broker, client):
    weir = make_weir(FREEZERS.replace("for: 1h", "missing: 1h"), main=broker)
    feed(weir, client, [("a/f1", {"temp": -20})])
    assert "reports no_data at" in run(weir, "why", "slow", "a/f1").stdout
    broker.stop()
    wait_for(lambda: "no silence is counted" in run(weir, "why", "slow", "a/f1").stdout, "the loss")


def test_without_a_journal_it_tells_the_present(make_weir, broker, client):
    weir = make_weir("state: {journal: false}" + FREEZERS, main=broker)
    feed(weir, client, [("a/f1", {"temp": -10})])
    page = run(weir, "why", "warm", "a/f1").stdout
    assert "warm is raised" in page
    assert "temp = -10" in page
    assert "There is no journal" in page
    assert "state.journal" in run(weir, "replay", "-c", weir.file, "--journal", code=1).stderr


def test_looking_writes_nothing(make_weir, broker):
    weir = make_weir(FREEZERS, main=broker)
    firehose = Firehose(broker)
    firehose.publish([(f"in/a/f{number}", {"temp": -20}) for number in range(30)])
    firehose.close()
    wait_for(lambda: named(ask(weir, "status")["pipelines"], "warm")["keys"] == 30, "the keys")
    journal = ask(weir, "status")["disk"]["journal_bytes"]
    clocks = [ask(weir, "state", "warm", "a/f1")["keys"][0]["silent_for"] for _ in range(2)]
    run(weir, "why", "warm", "a/f1")
    assert clocks[1] > clocks[0]
    assert ask(weir, "status")["disk"]["journal_bytes"] == journal


def test_a_back_test_lists_what_an_edit_would_change(weir, client, tmp_path):
    readings = {"f4": (-14, -11, -30), "f5": (-14, -30), "f6": (-40, -30)}
    feed(weir, client, [(f"a/{name}", {"temp": t}) for name in readings for t in readings[name]])
    edited = tmp_path / "new.yaml"
    edited.write_text(FREEZERS.replace("temp > -15, clear", "temp > -13 or temp < -35, clear"))

    def compare(file, *words):
        return run(weir, "replay", "-c", file, "--journal", "--compare", *words).stdout

    found = json.loads(compare(edited, "--json"))
    changes = {c.get("after", c.get("before"))["key"]: c["change"] for c in found["changes"]}
    assert changes == {"a/f4": "moved", "a/f5": "gone", "a/f6": "new"}
    assert found["same"] == 2
    assert "later" in compare(edited)
    assert compare(weir.file) == "Alerts: 0 new, 0 gone, 0 moved, 4 the same\n"

    replayed = lines_of(run(weir, "replay", "-c", weir.file, "--journal").stdout)
    assert [m["payload"] for m in replayed if m["topic"] == "out/f4"] == client.expect("out/f4", 2)


def test_a_back_test_has_the_rows_of_both_sides_tables(make_weir, broker, client, tmp_path):
    text = """
tables: {limits: {file: %s, key: device}}
sources: {freezers: {topic: "in/{room}/{device}"}}
pipelines:
  warm: {from: freezers, steps: [{lookup: limits}, {alert: {when: temp > limits.most}}]}
"""
    (tmp_path / "old.csv").write_text("device,most\nf1,-15\nf2,-5\n")
    (tmp_path / "new.csv").write_text("device,most\nf1,-5\nf2,-15\n")
    (tmp_path / "new.yaml").write_text(text % "new.csv")
    weir = make_weir(text % (tmp_path / "old.csv"), main=broker)
    after_the_rows = ask(weir, "status")["as_of"]
    feed(weir, client, [("a/f1", {"temp": -10}), ("a/f2", {"temp": -10})])
    assert "when `temp > limits.most` is true: -10 > -15" in told(ask(weir, "why", "warm", "a/f1"))
    words = ["-c", tmp_path / "new.yaml", "--journal", "--compare", "--since", after_the_rows]
    assert [each["change"] for each in ask(weir, "replay", *words)["changes"]] == ["gone", "new"]


def test_why_and_record_read_the_compressed_journal(broker, client, make_weir):
    text = FREEZERS.replace("{topic:", "{qos: 0, topic:", 1) + "state: {journal: 2MiB}\n"
    weir = make_weir(text, main={"url": broker.url})
    feed(weir, client, [("kitchen/f1", {"temp": -10})])
    for _ in range(3):
        feed(weir, client, [("hall/f2", {"temp": -20, "note": "x" * 500})] * 700)
        weir.restart("stop")
    since = ask(weir, "status")["as_of"]
    feed(weir, client, [("kitchen/f1", {"temp": -16})])
    assert {each.suffix for each in (weir.state / "journal/archive").iterdir()} == {
        ".inputs",
        ".state",
    }

    assert len(run(weir, "record", "--since", "1h").stdout.splitlines()) == 2102
    assert "It was raised at" in run(weir, "why", "warm", "kitchen/f1").stdout
    lately = ask(weir, "why", "warm", "kitchen/f1", "--since", since)
    assert lately["alerts"][0]["state"] == "raised" and len(lately["horizon"]) == 2
