"""A plugin that crashes or hangs costs the pipelines that call it, and no others."""

import json
import os
import signal
import time

import pytest
from harness import wait_for
from operating import ask, named, run
from test_plugins import built

SOUND = b"FLAW none......................."

# `count` comes last, so it gets a reading only after the plugin has.
PLANT = """
plugins: frail.so
sources:
  readings: {topic: "in/{device}"}
pipelines:
  victim: %s
  count: {from: readings, steps: [set: {n: total(1)}], to: out/count}
"""

ALERT = '{from: readings, steps: [alert: {when: "frail(value) > 5"}], to: out/victim}'
WINDOW = '{from: readings, steps: [aggregate: {window: %s, fields: {sum: "%s"}}], to: out/victim}'
SUM = WINDOW % ("{count: 3}", "frail_sum(value)")


@pytest.fixture(autouse=True)
def crashes_are_expected(monkeypatch):
    """A sanitizer's report would fail the test."""
    for name in ("ASAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"):
        monkeypatch.setenv(name, os.environ.get(name, "") + ":handle_segv=0")


def write_plugin(weir, flaw):
    draft = weir.file.with_name("draft")
    draft.write_bytes(built("frail.so").replace(SOUND, f"FLAW {flaw}".encode().ljust(len(SOUND))))
    draft.rename(weir.file.with_name("frail.so"))


def start(make_weir, broker, flaw, text):
    weir = make_weir(text, start=False, main=broker)
    write_plugin(weir, flaw)
    weir.file.with_name("pump.frail").write_text("1")
    weir.start()
    return weir


def feed(client, *values):
    """Returns once the daemon has counted them."""
    counted = len(client.distinct("out/count"))
    for value in values:
        client.publish("in/a", value)
    client.expect("out/count", counted + len(values))


def poison(weir, client):
    client.publish("in/a", 666)
    assert weir.wait() != 0


def wait_until_journalled(weir):
    def journal():
        return b"".join(each.read_bytes() for each in weir.state.glob("journal/*.log"))

    wait_for(lambda: b"666" in journal(), "the reading to be journalled")


def quarantines(weir):
    found = ask(weir, "status")["problems"]
    return [
        f"{each['subject']} {each['message']}" for each in found if each["code"] == "quarantine"
    ]


def assert_counted(client, total):
    client.publish("in/other", 0)
    counts = [each["n"] for each in client.expect("out/count", total + 1)]
    assert counts == [*range(1, total + 1), 1]


@pytest.mark.parametrize(
    ("flaw", "victim", "cause"),
    [
        ("call", ALERT, "SIGABRT"),
        ("call overflow", ALERT, "SIGSEGV"),
        ("pointer", ALERT, "SIGSEGV"),
        ("call throw", ALERT, "SIGABRT"),
        ("call thread", ALERT, "SIGABRT"),
        ("call exit", ALERT, "`exit`"),
        ("call loop", ALERT, "did not return"),
        ("call", WINDOW % ("100ms", "frail(max(value))"), "SIGABRT"),
        ("call", '{from: readings, to: {topic: out/victim, payload: "{frail(value)}"}}', "SIGABRT"),
        ("lift", SUM, "SIGABRT"),
        ("lower", WINDOW % ("100ms", "frail_sum(value)"), "SIGABRT"),
    ],
)
def test_one_restart_quarantines_the_caller(make_weir, broker, client, flaw, victim, cause):
    weir = start(make_weir, broker, flaw, PLANT % victim)
    poison(weir, client)
    for again in (weir.start, lambda: weir.restart("kill"), lambda: weir.restart("stop")):
        again()
        (problem,) = quarantines(weir)
        assert "frail.so" in problem and cause in problem and problem.endswith("pipelines: victim")
    client.publish("in/a", 666)
    assert_counted(client, 2)


@pytest.mark.parametrize(
    ("payload", "where"),
    [("{new_count}", "frail(value) > 5"), ("{coalesce(frail(new[0].data.value), 1)}", "true")],
)
def test_a_crash_in_a_policy_or_a_contact_leaves_no_alarm_untold(
    make_weir, broker, client, payload, where
):
    text = PLANT % "{from: readings, steps: [alert: {when: value > 5}]}"
    text += f'contacts: {{ops: {{topic: out/ops, payload: "{payload}"}}}}\n'
    text += f'notify: {{all: {{to: ops, where: "{where}", group: {{wait: 0}}}}}}\n'
    weir = start(make_weir, broker, "call", text)
    poison(weir, client)
    weir.start()
    assert client.expect("out/ops") == [1]
    weir.restart("kill")
    assert any(each.startswith("notify all") for each in quarantines(weir)) == ("frail" in where)
    assert_counted(client, 1)


def test_alarms_stay_raised_until_a_mended_plugin_clears_them(make_weir, broker, client):
    weir = start(make_weir, broker, "call", PLANT % ALERT)
    feed(client, 9)
    (raised,) = client.expect("out/victim")
    poison(weir, client)

    def assert_held():
        answer = ask(weir, "alerts")
        assert [each["state"] for each in answer["alerts"]] == ["raised"]
        assert answer["quarantined"] == ["victim"]
        assert "quarantined" in run(weir, "alerts").stdout
        assert "quarantined" in run(weir, "why", "victim", "a").stdout

    assert_held()  # With no daemon, and the crash not yet in the journal.
    weir.start()
    client.expect("out/count", 2)
    feed(client, 1)
    run(weir, "ack", "victim", "a")
    run(weir, "reload")
    assert_held()
    assert named(ask(weir, "status")["pipelines"], "victim")["drops"] == {"quarantined": 2}

    write_plugin(weir, "none")
    weir.wait_log("is released")
    assert quarantines(weir) == []
    feed(client, 1)
    wait_for(lambda: client.expect("out/victim")[-1]["state"] == "cleared", "the alarm to clear")
    assert client.expect("out/victim")[-1]["alert_id"] == raised["alert_id"]


@pytest.mark.parametrize("remedy", ["mended", "removed"])
def test_a_remedy_before_the_restart_leaves_no_quarantine(make_weir, broker, client, remedy):
    weir = start(make_weir, broker, "lower", PLANT % (WINDOW % ("100ms", "frail_sum(value)")))
    poison(weir, client)
    if remedy == "mended":
        write_plugin(weir, "none")
    else:
        weir.file.with_name("frail.so").unlink()
        weir.configure(PLANT.replace("plugins: frail.so", "") % "{from: readings, to: out/victim}")
    weir.start()
    assert quarantines(weir) == []
    if remedy == "mended":
        assert client.expect("out/victim")[0]["sum"] == 666
    assert_counted(client, 1)


@pytest.mark.parametrize("flaw", ["save", "restore", "lower"])
def test_a_crash_outside_any_input_is_blamed_too(make_weir, broker, client, flaw):
    weir = start(make_weir, broker, flaw, PLANT % SUM)
    feed(client, 666)
    if flaw == "restore":
        weir.stop()
        weir.start(ready=False)
    else:
        run(weir, *(["snapshot"] if flaw == "save" else ["state", "victim"]), code=1)
    assert weir.wait() != 0
    weir.start()
    weir.restart("stop")
    assert len(quarantines(weir)) == 1
    assert ask(weir, "state", "victim")["matched"] == 1

    write_plugin(weir, "none")
    weir.wait_log("is released")
    feed(client, 1, 2)
    assert client.expect("out/victim")[0]["sum"] == (669 if flaw == "lower" else 3)
    assert_counted(client, 3)


def test_what_depends_on_a_quarantined_pipeline_raises_no_false_alarm_and_misses_none(
    make_weir, broker, client
):
    config = """
    plugins: frail.so
    sources:
      readings: {topic: "in/{device}"}
      scaled: {topic: "in/{device}", fields: {y: frail(value)}}
    pipelines:
      defrost: {from: scaled, steps: [alert: {when: y > 5}], to: out/defrost}
      warm: {from: readings, steps: [alert: {when: value > 5, unless: defrost}], to: out/warm}
      silent: {from: defrost, steps: [alert: {missing: 1h}]}
      count: {from: readings, steps: [set: {n: total(1)}], to: out/count}
    """
    weir = start(make_weir, broker, "call", config)
    feed(client, 9)
    poison(weir, client)
    weir.start()
    assert quarantines(weir)[0].endswith("pipelines: defrost, silent")
    assert client.expect("out/warm")[0]["state"] == "raised"


def test_a_model_is_released_by_another_file(make_weir, broker, client):
    victim = "{from: readings, steps: [set: {y: \"predict('pump', value)\"}], to: out/victim}"
    other = "  other: {from: readings, steps: [set: {y: frail(value)}], to: out/other}\n"
    text = PLANT % victim + other + "models: {pump: pump.frail}"
    weir = start(make_weir, broker, "predict", text)
    poison(weir, client)
    weir.start()
    (problem,) = quarantines(weir)
    assert "pump.frail" in problem and problem.endswith("pipelines: victim")
    assert client.expect("out/other")[0]["y"] == 666
    weir.file.with_name("pump.frail").write_text("2")
    weir.wait_log("is released")
    feed(client, 1)
    assert client.expect("out/victim")[0]["y"] == 1


def test_a_crashing_output_keeps_its_queue_and_stops_no_pipeline(make_weir, broker, client):
    weir = start(make_weir, broker, "send", PLANT % "{from: readings, to: [out/victim, frail: {}]}")
    poison(weir, client)
    weir.start()
    client.publish("in/a", 1)
    client.expect("out/victim", 2)
    assert "outputs are quarantined" in quarantines(weir)[0]

    def output():
        return named(ask(weir, "status")["brokers"], "$frail/victim")

    assert output()["queued"] == 2
    write_plugin(weir, "none")
    wait_for(lambda: output()["delivered"] == 2, "the queue to be delivered")


@pytest.mark.parametrize("stuck", [True, False])
def test_an_abort_from_outside_blames_only_a_call_that_is_stuck(make_weir, broker, client, stuck):
    weir = start(make_weir, broker, "call loop", PLANT % ALERT)
    if stuck:
        client.publish("in/a", 666)
        wait_until_journalled(weir)
        time.sleep(3)  # As a watchdog would, which has less patience than the daemon.
    weir.process.send_signal(signal.SIGABRT)
    weir.wait()
    weir.start()
    assert len(quarantines(weir)) == stuck


def test_a_kill_blames_nothing_but_an_endless_loop_in_a_recovery_does(make_weir, broker, client):
    weir = start(make_weir, broker, "call loop", PLANT % ALERT)
    client.publish("in/a", 666)
    wait_until_journalled(weir)
    for _ in range(3):
        weir.kill()
        weir.start(ready=False)
        time.sleep(0.3)
    weir.kill()
    assert "quarantined" not in weir.all_logs and "skipped" not in weir.all_logs
    assert not any((weir.state / "crash").read_bytes())
    weir.start(ready=False)
    assert weir.wait() != 0 and "has not returned from a call for 10s" in weir.log
    weir.start()
    assert len(quarantines(weir)) == 1
    assert_counted(client, 1)


def test_a_plugin_that_crashes_as_it_loads_never_enters_the_daemon(make_weir, broker, client):
    weir = start(make_weir, broker, "none", PLANT % ALERT)
    refusal = r"in a trial, the plugin \S+frail\.so crashed with SIGABRT"
    write_plugin(weir, "load")
    weir.wait_log(refusal + "; the old one keeps running")
    assert "in a trial" in run(weir, "reload", code=2).stderr

    weir.restart("kill")
    assert "the plugins and models of the last run" in weir.log
    wait_for(lambda: "plugin_refused" in str(ask(weir, "status")["problems"]), "the problem")
    feed(client, 9)
    assert client.expect("out/victim")[0]["state"] == "raised"
    write_plugin(weir, "none")
    wait_for(lambda: "plugin_refused" not in str(ask(weir, "status")["problems"]), "its end")


def test_an_input_that_crashes_costs_only_its_own_messages(make_weir, broker, client):
    text = (PLANT % "{from: own, to: out/victim}").replace(
        "sources:", "sources:\n  own: {frail: {}}"
    )
    weir = make_weir(text, start=False, main=broker)
    write_plugin(weir, "run")
    weir.start(ready=False)
    assert weir.wait() != 0
    weir.start()
    feed(client, 1)
    status = json.dumps(ask(weir, "status")["problems"])
    assert "its inputs are quarantined" in status
    assert "is down: its plugin is quarantined" in status

    write_plugin(weir, "none")
    assert client.expect("out/victim")[0]["value"] == 1
