"""A plant whose limits stand in a table, and ways to read what its charts have drawn."""

import time

from harness import wait_for

COLD_STORE = """
tables:
  limits:
    file: ../limits.csv
    key: device
    columns:
      high: {type: number, min: -30, max: 10, unit: °C, label: Upper limit, editable: true}
      wait: {type: duration, default: 1m, label: Wait, editable: true}
      mode: {type: text, choices: [chill, freeze], default: freeze, label: Mode, editable: true}
sources:
  freezers: {topic: "cold/{room}/{device}", time: ts, max_behind: 400d}
pipelines:
  too_warm:
    from: freezers
    by: device
    steps:
      - lookup: limits
      - alert: {when: temp > limits.high, for: limits.wait, severity: critical}
    to: alerts/{device}
  too_cold:
    from: freezers
    by: device
    steps: [alert: {when: temp < -26}]
    to: frost/{device}
  rooms:
    from: freezers
    by: room
    steps: [set: {kelvin: temp + 273}]
    to: rooms/{room}
  daily:
    from: freezers
    by: device
    steps:
      - aggregate:
          window: 1d
          fields: {lowest: min(temp), mean: avg(temp), highest: max(temp), readings: count()}
    to: {table: daily, keep: 400d}
"""
LONG_KEY = "12345678901234567"

# For each column of the first chart's plot, the rows whose pixels have that colour, from 0 to 1.
DRAWN = """
const canvas = document.querySelector(".plot canvas"), {width, height} = canvas;
const probe = document.createElement("canvas").getContext("2d");
probe.fillStyle = getComputedStyle(canvas).getPropertyValue(arguments[0]);
probe.fillRect(0, 0, 1, 1);
const wanted = probe.getImageData(0, 0, 1, 1).data;
const pixels = canvas.getContext("2d").getImageData(0, 0, width, height).data;
const matches = (at) => pixels[at + 3] > wanted[3] / 2 &&
    [0, 1, 2].every((part) => Math.abs(pixels[at + part] - wanted[part]) < 20);
const rows = [...Array(height).keys()];
return [...Array(width).keys()].map((x) =>
    rows.filter((y) => matches(4 * (y * width + x))).map((y) => y / height));
"""


def write_limits(folder, devices):
    (folder / "limits.csv").write_text(
        "device,high\n" + "".join(f"{device},-15\n" for device in devices)
    )


def readings(device, values, every=30, ending=0, **fields):
    """Messages whose last is `ending` seconds old. None is a reading that was not sent."""
    start = int(time.time()) - ending - every * (len(values) - 1)
    return [
        (f"cold/hall/{device}", {"temp": value, "ts": start + every * place, **fields})
        for place, value in enumerate(values)
        if value is not None
    ]


def drawn(page, colour):
    wait_for(lambda: page.all(".plot canvas"), "a chart")
    return page.driver.execute_script(DRAWN, f"--{colour}")


def share(page, colour):
    """Of the chart's columns, those that have the colour."""
    columns = drawn(page, colour)
    return sum(map(bool, columns)) / len(columns)
