"""Reloading a running daemon."""

import json
import re
import signal
import threading
import time
from contextlib import closing

import pytest
from harness import PATIENCE, RATE, Firehose, program, wait_for
from operating import alarms, ask, following, named, run
from pipelines import FREEZERS, check_round_trip, counts

DOORS = FREEZERS.replace("sources:", 'sources:\n  doors: {topic: "door/{device}"}') + (
    "  opened: {from: doors, to: out/door}\n"
)
WITHOUT_ALERT = re.sub(r"  too_warm:.*?(?=  count:)", "", FREEZERS, flags=re.DOTALL)


def test_the_named_encoding_serves_each_reload_and_is_not_saved(broker, client, make_weir):
    weir = make_weir(FREEZERS, start=False, main=broker)
    weir.spawn([program(), "run", "-c", weir.file, "--state-dir", weir.state, "--encoding=cp1251"])
    weir.wait_ready()
    weir.configure(DOORS.replace("door/", "цех/"))
    text = weir.file.read_text()
    weir.file.write_text(text, encoding="cp1251")
    assert "+ subscription цех/+ on main" in run(weir, "reload").stdout
    weir.file.write_text(text)
    weir.restart("kill")
    client.publish("цех/d1", {"open": 1})
    assert client.expect("out/door") == [{"device": "d1", "open": 1}]


@pytest.mark.threads
def test_subscriptions_come_and_go(broker, client, make_weir):
    weir = make_weir(FREEZERS, main=broker)
    weir.configure(DOORS)
    assert "+ subscription door/+ on main" in run(weir, "reload").stdout
    client.publish("door/d1", {"open": True})
    assert client.expect("out/door") == [{"open": True, "device": "d1"}]

    weir.configure(FREEZERS)
    with following(weir, "tap", "opened") as gone, following(weir, "tap", "count", "-n1") as kept:
        result = ask(weir, "reload")
        assert result["subscriptions"] == {"added": [], "removed": ["door/+ on main"]}
        assert gone.wait(PATIENCE) == 1 and "a reload has removed" in gone.stderr.read()
        client.publish("door/d1", {"open": False})
        client.publish("in/f1", {"temp": -20})
        assert "in/f1" in kept.stdout.read()
    assert named(ask(weir, "status")["brokers"], "main")["received"] == 2


def test_a_dry_run_tells_what_a_reload_then_does(broker, client, make_weir):
    weir = make_weir(FREEZERS, main=broker)
    for number in range(50):
        client.publish(f"in/f{number}", {"temp": -10})
    client.expect("out/alert/f49")
    weir.configure(WITHOUT_ALERT)
    preview = ask(weir, "reload", "--dry-run")
    fates = {(each["pipeline"], each["kept"], each["alerts_raised"]) for each in preview["state"]}
    assert fates == {("count", True, 0), ("too_warm", False, 50)}
    assert "nothing has changed" in run(weir, "reload", "--dry-run").stdout
    assert len(alarms(weir)) == 50

    assert preview.pop("tests") == {"tests": [], "passed": 0, "failed": 0}
    assert preview.pop("back_test")["comparison"]["gone"] == 50
    assert ask(weir, "reload") == preview | {"applied": True}
    for number in range(50):
        assert client.expect(f"out/alert/f{number}", 2)[1]["reason"] == "reloaded"


def test_a_refused_reload_changes_nothing(broker, client, make_weir):
    weir = make_weir(FREEZERS, main=broker)
    weir.configure(FREEZERS.replace("from: freezers", "from: frezers"))
    for words in (["reload"], ["reload", "--dry-run"]):
        assert re.search(r"weir.yaml:\d+:\d+.*frezers", run(weir, *words, code=2).stderr)
    assert json.loads(run(weir, "reload", "--json", code=2).stdout)["valid"] is False
    weir.file.unlink()
    weir.process.send_signal(signal.SIGHUP)
    weir.wait_log("the reload is refused", 3)
    check_round_trip(client)


def test_a_file_that_weir_could_not_start_with_is_a_problem(broker, make_weir):
    def codes():
        return [problem["code"] for problem in ask(weir, "status")["problems"]]

    weir = make_weir(FREEZERS, main=broker)
    weir.configure("pipelines: [")
    run(weir, "reload", "--dry-run", code=2)
    assert codes() == []
    run(weir, "reload", code=2)
    assert codes() == ["reload_refused"]
    weir.configure(FREEZERS)
    run(weir, "reload")
    assert codes() == []

    weir.configure("pipelines: [")
    run(weir, "reload", code=2)
    weir.configure(FREEZERS)
    time.sleep(29)  # It looks every 30 s.
    wait_for(lambda: "reload_refused" not in codes(), "the next look at the file")


def test_sighup_reloads_and_keeps_the_state(broker, client, make_weir):
    weir = make_weir(FREEZERS, main=broker)
    client.publish("in/f1", {"temp": -20})
    weir.configure(DOORS)
    weir.process.send_signal(signal.SIGHUP)
    weir.wait_log("reloaded")
    assert named(ask(weir, "status")["pipelines"], "opened")
    client.publish("in/f1", {"temp": -20})
    assert counts(client, "f1") == [1, 2]


def test_a_further_aggregate_keeps_those_of_its_window(broker, client, make_weir):
    mean = (
        FREEZERS
        + """
  mean:
    from: freezers
    steps: [aggregate: {window: {count: 4}, fields: {mean: avg(temp)}}]
    to: out/mean/{device}
"""
    )
    weir = make_weir(mean, main=broker)
    for temp in (-20, -22):
        client.publish("in/f1", {"temp": temp})
    assert counts(client, "f1") == [1, 2]
    weir.configure(mean.replace("avg(temp)", "avg(temp), most: max(temp)"))
    assert "keeping all state" in run(weir, "reload").stdout
    for temp in (-24, -26) + (-30,) * 4:
        client.publish("in/f1", {"temp": temp})
    across, after = client.expect("out/mean/f1", 2)
    assert (across["mean"], across["most"]) == (-23, None)
    assert (after["mean"], after["most"]) == (-30, -30)


BATCH = 100

# On the devices' time, so that two daemons must agree to the byte.
UNDER_LOAD = """
sources:
  meters: {topic: "meter/{device}", time: at}
  extra: {topic: extra/EDIT}
pipelines:
  untouched:
    from: meters
    idle: 1d
    steps:
      - aggregate: {window: {size: 4s, every: 1s}, fields: {n: count(), used: sum(used)}}
    to: out/NAME
  edited:
    from: meters
    steps:
      - aggregate: {window: 1h, fields: {most: max(used + EDIT)}}
      - alert: {when: most < -EDIT}
  comes_and_goes_EDIT: {from: extra, steps: [set: {n: total(1)}]}
"""


def under_load(name, edit):
    return UNDER_LOAD.replace("NAME", name).replace("EDIT", str(edit))


class Load(threading.Thread):
    def __init__(self, broker):
        super().__init__(daemon=True)
        self.broker = broker
        self.sent = 0
        self.wanted = True

    def run(self):
        began, epoch = time.monotonic(), int(time.time()) - 3600
        with closing(Firehose(self.broker)) as firehose:
            while self.wanted:
                firehose.publish(
                    (f"meter/m{n % 20}", {"at": epoch + n / RATE, "used": n})
                    for n in range(self.sent, self.sent + BATCH)
                )
                self.sent += BATCH
                time.sleep(max(0, began + self.sent / RATE - time.monotonic()))


@pytest.mark.parametrize("reloads", [10, pytest.param(100, marks=pytest.mark.slow)])
def test_reloads_under_load_disturb_nothing(broker, client, make_weir, reloads):
    calm = make_weir(under_load("calm", 0), main=broker)
    busy = make_weir(under_load("busy", 0), main=broker)
    load = Load(broker)
    load.start()
    heaps = []
    for edit in range(1, reloads + 1):
        wait_for(lambda due=edit * RATE // 2: load.sent >= due, "the load")
        busy.configure(under_load("busy", edit))
        run(busy, "reload")
        heaps.append(busy.heap_kib())
    load.wanted = False
    load.join()

    for weir in (calm, busy):
        wait_for(lambda weir=weir: ask(weir, "status")["messages"] == load.sent, "all the input")
    results = named(ask(calm, "status")["pipelines"], "untouched")["records_out"]
    assert results >= 20 * (reloads // 2 - 1)
    assert client.expect("out/busy", results) == client.expect("out/calm", results)
    print(f"{load.sent} messages, {results} results; heap in KiB: {heaps}")
    if reloads == 100:
        # The redelivery filter has filled by the 60th, and a snapshot in flight makes peaks.
        assert min(heaps[-10:]) - min(heaps[60:70]) < 512
