"""A shop with limits in a table and people to tell, and a device in each state."""

import math
import time

from harness import wait_for
from operating import alarms, run
from plant import warmth

SHOP = """
tables:
  limits:
    key: device
    rows:
      - {device: freezer-1, high: -15}
      - {device: freezer-2, high: -15}
      - {device: freezer-10, high: -15}
      - {device: ice-cream, high: -18}
      - {device: dairy, high: 6}
      - {device: meat, high: 4}
      - {device: drinks, high: 9}
sources:
  cases: {topic: "shop/{room}/{device}", time: ts}
pipelines:
  too_warm:
    from: cases
    steps:
      - lookup: limits
      - alert:
          levels:
            - {severity: warning, when: temp > limits.high, for: 3m}
            - {severity: critical, when: temp > limits.high + 5, for: 3m}
          message: "{temp:.1f} °C, above {limits.high} °C"
    to: alerts/{room}/{device}
  no_signal:
    from: cases
    steps:
      - where: device = 'cold-room'
      - alert: {missing: 1s, watch: [{room: store, device: cold-room}]}
    to: silent/{room}/{device}
contacts:
  duty: pager/duty
  manager: pager/manager
notify:
  cooling:
    alerts: [too_warm]
    group: {wait: 0s}
    to: [duty, {contact: manager, after: 20m}]
"""
# Each device's usual temperature, how far an open door raises it, and the minutes of that.
CASES = {
    "kitchen/freezer-1": (-21, 0, 99, 99),
    "kitchen/freezer-2": (-20, 1, 32, 99),
    "kitchen/freezer-10": (-20, 0.3, 12, 22),
    "floor/dairy": (3.5, 0.3, 25, 99),
    "floor/meat": (1.5, 0, 99, 99),
    "floor/drinks": (6, 0.15, 30, 36),
    "store/ice-cream": (-24, 0.2, 5, 14),
}


def readings(cases):
    """Of the last 50 minutes."""
    start = int(time.time()) - 50 * 60
    for at in range(0, 50 * 60 + 1, 30):
        for index, (key, (usual, share, *door)) in enumerate(cases.items()):
            cycle = 0.5 * math.sin(at / (70 + 9 * index) + index)
            temp = usual + share * (warmth(at / 60, *door) + 20) + cycle
            yield (
                f"shop/{key}",
                {"temp": round(temp, 1), "battery": 97 - 4 * index, "ts": start + at},
            )


def open_shop(plant):
    """One case is critical, one is warm and acknowledged, and the cold room has never sent."""
    plant.send(list(readings(CASES)))
    wait_for(lambda: {"freezer-2", "dairy", "cold-room"} <= set(alarms(plant.weir)), "the alarms")
    run(plant.weir, "ack", "too_warm", "floor/dairy", "--by", "Ann", "--why", "restocking")
