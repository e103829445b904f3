"""The two roll-up examples, joined as docs/guides/growing.md says."""

import json
import os
import random
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
START = 1_767_225_600


def replay(example, messages, **environment):
    done = subprocess.run(
        [
            os.environ["WEIR"],
            "replay",
            "-c",
            EXAMPLES / example,
            "--until",
            "2026-01-01T03:00:00Z",
            "-",
        ],
        input="".join(json.dumps(message) + "\n" for message in messages),
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=True,
    )
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_gateways_and_a_site_give_the_figures_of_all_readings():
    draw = random.Random(1)
    windows = defaultdict(list)
    partials = []
    for gateway, every in {"north": 3, "south": 17, "east": 100}.items():
        readings = []
        for second in range(0, 3600, every):
            line, value = draw.choice(["oven", "dryer"]), draw.randrange(100, 200)
            windows[line, f"2026-01-01T00:{second // 300 * 5:02}:00Z"].append(value)
            topic = f"plant/{line}/{gateway}/temperature"
            readings.append({"tst": START + second, "topic": topic, "payload": value})
        sent = replay("rollup-gateway.yaml", readings, GATEWAY=gateway)
        if gateway == "south":  # Its uplink is down for the first 40 minutes.
            sent = [each | {"tst": max(each["tst"], "2026-01-01T00:40:00Z")} for each in sent]
        partials += sent + sent[::7]  # Some are delivered twice.

    results = replay("rollup-site.yaml", sorted(partials, key=lambda each: each["tst"]))
    last = {(each["line"], each["window_start"]): each for each in (r["payload"] for r in results)}
    assert last.keys() == windows.keys()
    for window, values in windows.items():
        assert last[window]["readings"] == len(values)
        assert last[window]["max"] == max(values)
        assert last[window]["mean"] == pytest.approx(sum(values) / len(values))
