"""The daemon's list of devices, which the console's front page shows."""

import random
import time

import pytest
from harness import Firehose, wait_for
from operating import ask, exchange, request

SITE = """
sources:
  probes: {topic: "in/{room}/{device}"}
pipelines:
  warm:
    from: probes
    steps:
      - alert:
          levels: [{severity: warning, when: temp > 5}, {severity: critical, when: temp > 8}]
    to: warm/{room}/{device}
  dead:
    from: probes
    steps: [alert: {missing: 1h, watch: [{room: r0, device: unheard}]}]
    to: dead/{room}/{device}
"""


def devices(weir, **fields):
    answer = exchange(weir, request(command="devices", **fields))
    return answer.get("result") or answer["error"]


@pytest.fixture
def weir(make_weir, broker):
    return make_weir(SITE, main=broker)


def send(weir, broker, temps):
    firehose = Firehose(broker)
    firehose.publish([(f"in/r{room}/d{n}", {"temp": temp}) for (room, n), temp in temps.items()])
    wait_for(lambda: ask(weir, "status")["messages"] == len(temps), "the messages")
    firehose.close()


def test_the_pages_together_are_the_whole_site_in_order(weir, broker):
    dice = random.Random(1)
    temps = {(dice.randrange(3), n): dice.randrange(12) for n in dice.sample(range(200), 60)}
    send(weir, broker, temps)

    def listed(**fields):
        pages = (devices(weir, skip=skip, limit=7, **fields) for skip in range(0, 70, 7))
        return [device["label"] for page in pages for device in page["devices"]]

    def labels(least, most, rooms=range(3)):
        return [
            f"r{r}/d{n}" for r, n in sorted(temps) if least <= temps[r, n] <= most and r in rooms
        ]

    raised = labels(9, 11) + labels(6, 8)
    assert listed() == raised + ["r0/unheard"] + labels(0, 5)
    assert listed(only="raised") == raised
    assert listed(only="silent") == ["r0/unheard"] == listed(order="age")[:1]
    assert (
        listed(order="name", group="r1") == labels(0, 11, [1]) == listed(order="name", search="R1/")
    )
    counts = {"devices": 61, "raised": len(raised), "silent": 1, "blind": 0}
    assert devices(weir)["counts"] == counts
    assert devices(weir, order="best")["code"] == "bad_request"


def test_an_age_includes_an_outage_that_is_over(weir, broker):
    began = time.monotonic()
    send(weir, broker, {(1, 1): 0})
    heard = time.monotonic()
    broker.stop()
    time.sleep(1)
    broker.start()
    wait_for(lambda: ask(weir, "status")["brokers"][0]["connected"], "the broker")
    least = time.monotonic() - heard
    unheard, device = devices(weir)["devices"]
    assert least - 0.1 <= device["age"] <= time.monotonic() - began + 0.1
    assert unheard["age"] is None
