"""Readings are applied by the thread that receives them, and the engine's own thread sleeps on."""

import pathlib

import pytest
from operating import ask
from pipelines import FREEZERS, counts, settle

pytestmark = pytest.mark.threads


def engine_sleeps(weir):
    for thread in pathlib.Path(f"/proc/{weir.process.pid}/task").iterdir():
        status = dict(line.split(":", 1) for line in (thread / "status").read_text().splitlines())
        if status["Name"].strip() == "weir-engine":
            return int(status["voluntary_ctxt_switches"])
    raise AssertionError("there is no engine's thread")


def test_a_reading_does_not_wake_the_engine(broker, client, make_weir):
    weir = make_weir(FREEZERS, main=broker)
    settle(client)
    before = engine_sleeps(weir)
    for count in range(1, 101):
        client.publish("in/f1", {"temp": -20})
        client.expect("out/count/f1", count)
    assert engine_sleeps(weir) - before < 50
    assert counts(client, "f1") == list(range(1, 101))


def test_a_reading_wakes_the_engine_for_the_timer_that_it_sets(broker, client, make_weir):
    """Left alone, the engine sleeps for 10 s at a time, so these would take two minutes."""
    weir = make_weir(FREEZERS.replace("clear:", "for: 20ms, clear:"), main=broker)
    settle(client)
    for number in range(12):
        client.publish(f"in/f{number}", {"temp": -10})
        client.expect(f"out/alert/f{number}")
    assert ask(weir, "status")["uptime"] < 60
