"""status, top, state, alerts, tap, record and snapshot."""

import os
import pty
import signal
import subprocess
import time
import unicodedata

import pytest
from harness import PATIENCE, program, wait_for
from operating import alarms, ask, command_line, following, lines_of, named, run
from pipelines import FREEZERS, settle

HOURLY = """
  hourly:
    from: freezers
    steps:
      - aggregate: {window: {gap: 1h}, fields: {mean: avg(temp)}}
    to: out/hourly
"""

TROUBLED = """
sources:
  freezers: {topic: "in/{device}", time: at}
pipelines:
  count: {from: freezers, steps: [set: {n: total(1)}], to: "out/count/{device}"}
  misspelt: {from: freezers, steps: [alert: {when: tmep > 0}], to: "out/alert/{device}"}
"""

ROOM = """
sources:
  probes: {topic: "in/{device}", time: at}
pipelines:
  room: {from: probes, by: [], steps: [aggregate: {window: 1m, fields: {n: count()}}]}
"""


def problems(weir):
    return {(each["code"], each["subject"]): each for each in ask(weir, "status")["problems"]}


@pytest.mark.threads
def test_status_counts_what_happened(broker, client, make_weir):
    weir = make_weir(FREEZERS, main=broker)
    for device in ("f1", "f2", "f2"):
        client.publish(f"in/{device}", {"temp": -10})
    settle(client)
    status = ask(weir, "status")
    assert (status["running"], status["pid"], status["problems"]) == (True, weir.process.pid, [])
    main = named(status["brokers"], "main")
    assert (main["connected"], main["received"], main["url"]) == (True, 4, broker.url)
    too_warm = named(status["pipelines"], "too_warm")
    assert (too_warm["records_in"], too_warm["keys"], too_warm["alerts_raised"]) == (4, 3, 2)
    assert 0 < too_warm["in_per_second"] <= 4
    assert too_warm["memory_bytes"] > 0
    assert " a day" not in run(weir, "status").stdout or ask(weir, "status")["uptime"] >= 60
    assert status["disk"]["bytes_written"] > 0
    text = run(weir, "status").stdout
    assert "No problems" in text and "connected" in text and "too_warm" in text


def test_status_names_a_sender_whose_clock_is_far_behind(broker, client, make_weir):
    weir = make_weir(ROOM, main=broker)
    for _ in range(2):
        client.publish("in/right", {"at": time.time()})
        client.publish("in/lost", {"at": time.time() - 3 * 3600})
    problem = wait_for(lambda: problems(weir).get(("bad_clock", "pipeline room")), "the problem")
    assert "in/lost is 3h" in problem["message"] and "UTC-03:00" in problem["message"]
    assert "`timezone`" in problem["advice"]


def test_status_says_what_to_do(broker, client, make_weir):
    weir = make_weir(TROUBLED, main=broker)
    client.publish("in/f1", "{broken")
    client.publish("in/f1", {"temp": 1, "at": 1000})
    settle(client)
    found = problems(weir)
    assert "`format`" in found["unreadable", "source freezers"]["advice"]
    assert "f1" in found["bad_clock", "pipeline count"]["message"]
    assert "temp" in found["blind_alert", "alert misspelt"]["advice"]
    assert "unreadable=1" in run(weir, "status").stdout
    broker.stop()
    down = wait_for(lambda: problems(weir).get(("broker_down", "broker main")), "the outage")
    assert down["advice"] in run(weir, "status").stdout


def test_top_draws_rates(broker, client, make_weir):
    weir = make_weir(FREEZERS, main=broker)
    words = command_line(weir, "top", "--interval", "100ms", "--count", str(10 * PATIENCE))
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as top:
        try:
            assert "running" in top.stdout.readline()
            client.publish("in/f1", {"temp": -20})
            assert any(row.startswith("count") and "█" in row for row in top.stdout)
        finally:
            top.kill()
    views = lines_of(run(weir, "top", "--count", "2", "--interval", "100ms", "--json").stdout)
    assert [view["messages"] for view in views] == [1, 1]
    run(weir, "top", "--interval", "1", code=2)


def test_state_shows_windows_so_far_and_what_is_remembered(broker, client, make_weir):
    weir = make_weir(FREEZERS + HOURLY, main=broker)
    client.publish("in/f1", {"temp": -20})
    client.publish("in/f1", {"temp": -21})
    settle(client)
    (key,) = ask(weir, "state", "hourly", "f1")["keys"]
    (window,) = key["steps"][0]["state"]["windows"]
    assert window["avg(temp)"] == -20.5
    assert "-20.5" in run(weir, "state", "hourly", "device=f1").stdout
    assert "total(1)  2" in run(weir, "state", "count", "f1").stdout
    assert "1 of 2 keys" in run(weir, "state", "count", "--limit", "1").stdout
    assert "no key 'f9'" in run(weir, "state", "count", "f9", code=1).stderr
    assert "did you mean 'hourly'" in run(weir, "state", "huorly", code=1).stderr
    run(weir, "state", "count", "--limit", "1001", code=2)


def test_tables_line_up_and_pass_no_control_characters(broker, client, make_weir):
    weir = make_weir(FREEZERS.replace("{temp}", "{note}"), main=broker)
    note = "\x1b[2J\x9b\n"
    with following(weir, "tap", "freezers", "--count", "3") as tap:
        for device in ("plain", "冷凍庫", "cafe\u0301"):
            client.publish(f"in/{device}", {"temp": -10, "note": note})
        tapped = tap.stdout.read()
    table = run(weir, "alerts").stdout

    def width(text):
        return sum(
            0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) == "W")
            for c in text
        )

    heading, *rows = table.splitlines()
    assert [width(row.split("raised")[0]) for row in rows] == [heading.index("STATE")] * 3
    outputs = [table, tapped]
    for words in ("alerts --json", "alerts --history", "state too_warm", "record --since 1h"):
        outputs.append(run(weir, *words.split()).stdout)
    for output in outputs:
        assert "[2J" in output
        assert {c for c in output if unicodedata.category(c) == "Cc"} == {"\n"}
    assert alarms(weir)["plain"]["data"]["note"] == note


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal(broker, make_weir, no_color, coloured):
    weir = make_weir(FREEZERS, main=broker)
    ours, theirs = pty.openpty()
    settings = os.environ | {"TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run(command_line(weir, "status"), stdout=theirs, env=settings, check=True)
    shown = os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"running" in shown
    assert (b"\x1b[" in shown) == coloured


@pytest.mark.threads
def test_two_taps_each_get_their_own(broker, client, make_weir):
    weir = make_weir(FREEZERS, main=broker)
    with following(weir, "tap", "count", "--json", "--count", "2") as results:
        with following(weir, "tap", "count", "--json", "--count", "1") as first:
            client.publish("in/f1", {"temp": -20})
            assert lines_of(first.stdout.read())[0]["record"]["n"] == 1
        with following(weir, "tap", "too_warm", "--json", "--count", "1") as notices:
            client.publish("in/f1", {"temp": -10})
            assert lines_of(notices.stdout.read())[0]["record"]["state"] == "raised"
        assert [item["record"]["n"] for item in lines_of(results.stdout.read())] == [1, 2]
        assert results.wait(PATIENCE) == 0
    assert run(weir, "tap", "count", "--for", "10ms").stdout == ""
    assert "did you mean 'count'" in run(weir, "tap", "cuont", code=1).stderr


def test_a_recording_replays_to_what_was_published_live(broker, client, make_weir):
    quick = HOURLY.replace("{gap: 1h}", "50ms")
    weir = make_weir(FREEZERS.replace("clear:", "for: 15ms, clear:") + quick, main=broker)
    payloads = [{"temp": -20 + n % 14} for n in range(40)] + [b"\xff\x00", "{broken"]
    with following(weir, "record") as recorder:
        for payload in payloads:
            client.publish("in/f1", payload)
            time.sleep(0.005)
        settle(client)
        capture = "".join(recorder.stdout.readline() for _ in range(43))
        recorder.send_signal(signal.SIGINT)
        assert recorder.communicate(timeout=PATIENCE) == ("", "Recorded 43 messages\n")
    assert recorder.returncode == 0
    assert run(weir, "record", "--since", "1h").stdout == capture

    replayed = subprocess.run(
        [program(), "replay", "-c", weir.file, "-"], input=capture, capture_output=True, text=True
    )
    outputs = lines_of(replayed.stdout)
    for topic in ("out/count/f1", "out/alert/f1", "out/hourly"):
        expected = [output["payload"] for output in outputs if output["topic"] == topic]
        assert len(expected) > 1
        assert client.expect(topic, len(expected))[: len(expected)] == expected

    weir.stop()
    tenth = lines_of(capture)[9]["tst"]
    later = run(weir, "record", "--since", tenth, "--count", "3").stdout
    assert lines_of(later) == lines_of(capture)[9:12]
    run(weir, "record", "--since", "10", code=2)


def test_with_no_daemon_the_saved_state_answers(broker, client, make_weir):
    weir = make_weir(FREEZERS, start=False, main=broker)
    assert "no daemon is running" in run(weir, "status", code=1).stderr
    weir.start()
    assert ask(weir, "snapshot")["bytes_written"] > 0
    client.publish("in/f1", {"temp": -10})
    client.expect("out/alert/f1")
    live = alarms(weir)
    weir.kill()
    files = weir.state_files()

    assert alarms(weir) == live
    status = ask(weir, "status")
    assert status["running"] is False and 0 < status["age"] < PATIENCE
    assert named(status["pipelines"], "too_warm")["alerts_raised"] == 1
    for words in ("status", "state count f1", "alerts", "alerts --history"):
        done = run(weir, *words.split())
        assert "no daemon is running" in done.stderr and " ago" in done.stderr
        assert "too_warm" in done.stdout or "total(1)" in done.stdout
    for words in ("top", "tap count", "record", "reload", "snapshot", "ack too_warm"):
        assert "no daemon is running" in run(weir, *words.split(), code=1).stderr
    assert weir.state_files() == files
