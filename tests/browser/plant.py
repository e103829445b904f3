"""A broker, a daemon and a console, with some freezers that report their own time."""

import math
import time
from contextlib import ExitStack

from console import Console
from harness import Broker, Daemon, Firehose, wait_for
from operating import ask

HOSTILE = "<img src=x onerror=alert(1)>"

FREEZERS = """
sources:
  freezers: {topic: "site/{room}/{device}", time: ts}
pipelines:
  averages:
    from: freezers
    idle: 1h
    steps:
      - where: temp < 60
      - aggregate: {window: {size: 5m, every: 1m}, fields: {avg_temp: avg(temp)}}
  too_warm:
    from: averages
    steps:
      - alert:
          when: avg_temp > -15
          clear: avg_temp < -17
          for: 3m
          severity: critical
          message: "{device} averages {avg_temp:.1f} °C"
    to: alerts/{room}/{device}
  silent:
    from: freezers
    steps:
      - alert: {missing: 30m}
    to: silent/{room}/{device}
"""


def warmth(minute, opened, shut):
    """Of a freezer whose door is open between those minutes."""
    risen = 14 * (1 - math.exp(-max(0, min(minute, shut) - opened) / 5))
    return -20 + risen * math.exp(-max(0, minute - shut) / 3) + 0.5 * math.sin(minute * 2.1)


class Plant(ExitStack):
    def __init__(self, folder, configuration=FREEZERS):
        super().__init__()
        self.folder, self.configuration = folder, configuration

    def __enter__(self):
        with ExitStack() as stack:
            broker = Broker(self.folder / "broker")
            stack.callback(broker.close)
            broker.start()
            self.broker = broker
            self.weir = Daemon(
                self.folder / "weir", {"main": {"url": broker.url}}, self.configuration
            )
            stack.callback(self.weir.kill)
            self.weir.start()
            self.console = stack.enter_context(Console(self.weir))
            self.firehose = Firehose(broker)
            stack.callback(self.firehose.close)
            self.push(stack.pop_all())
        return self

    def send(self, messages):
        """Returns once the daemon has them."""
        expected = ask(self.weir, "status")["messages"]
        for first in range(0, len(messages), 500):
            batch = messages[first : first + 500]
            self.firehose.publish(batch)
            expected += len(batch)
            wait_for(lambda n=expected: ask(self.weir, "status")["messages"] == n, "the messages")

    def warm_up(self):
        """The last 50 minutes: one freezer is fine, one has recovered, and two are warm."""
        doors = {
            "kitchen/freezer-1": (99, 99),
            "kitchen/freezer-2": (10, 24),
            "lab/freezer-3": (30, 99),
            f"lab/{HOSTILE}": (20, 99),
        }
        start = int(time.time()) - 50 * 60
        self.send(
            [
                (f"site/{key}", {"temp": round(warmth(at / 60, *door), 1), "ts": start + at})
                for at in range(0, 50 * 60, 30)
                for key, door in doors.items()
            ]
        )
