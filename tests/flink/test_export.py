"""The pipelines of exported.yaml: `weir replay` against `weir export` on Flink, two tasks wide."""

import json
import os
import random
import re
import subprocess
from datetime import UTC, datetime, timedelta, timezone

import flink
import pytest
import yaml

FILE = flink.HERE / "exported.yaml"
PIPELINES = list(yaml.safe_load(FILE.read_text())["pipelines"])
START = datetime(2026, 1, 1, tzinfo=UTC)
SECONDS = 1500
DISORDER = 8
# What the export says that it leaves out.
LACKING = {"too_high": {"alert_id"}, "high_for_long": {"alert_id", "message", "data"}}


def weir(*words):
    done = subprocess.run([os.environ["WEIR"], *words, "-c", FILE], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds the same messages as a capture, and as each source's records."""
    folder = tmp_path_factory.mktemp("export")
    chance = random.Random(int(os.environ.get("WEIR_SEED", "1")))
    zone = timezone(-timedelta(hours=3, minutes=30))
    messages = []
    for n in range(SECONDS):
        time = START + timedelta(seconds=n)
        reading = {
            "n": n,
            "v": chance.randrange(80) / 4,
            "w": chance.choice([None, *range(9)]),
            "leak": chance.choice([True, False, "unavailable"]),
            "mode": chance.choice(["run", "boost", "off"]),
            "ts": time.astimezone(zone if n % 2 else UTC).isoformat(),
        }
        flow = {"meter": {"raw": chance.randrange(200)}, "at": int(time.timestamp() * 1000)}
        for source, prefix, payload in [("readings", "site", reading), ("flows", "flow", flow)]:
            device = chance.randrange(6)
            levels = {"site": "north" if device < 3 else "south", "id": f"d{device}"}
            arrival = time + timedelta(seconds=chance.uniform(0, DISORDER))
            topic = "/".join([prefix, *levels.values()])
            messages.append((arrival, topic, payload, source, levels))
    messages.sort(key=lambda message: message[0])
    for arrival, topic, payload, source, levels in messages:
        with open(folder / "capture.jsonl", "a") as capture, open(folder / source, "a") as records:
            line = {"tst": arrival.isoformat(), "topic": topic, "payload": payload}
            print(json.dumps(line), file=capture)
            print(json.dumps(payload | levels), file=records)
    return folder


@pytest.fixture(scope="module")
def on_flink(folder):
    options = ["--connector", "filesystem", "--folder", folder]
    job = weir("export", "--sample", folder / "capture.jsonl", *options)
    (folder / "job.sql").write_text(job)
    # The rest is for Flink's SQL client: the time zone, which is set, and the statement set.
    statements = re.findall(r"^(?:CREATE|INSERT).*?(?=;\n)", job, re.MULTILINE | re.DOTALL)
    flink.run([flink.Job(statements)], folder, ("-XX:TieredStopAtLevel=1", "-Dparallelism=2"))
    return {name: flink.read_rows(folder / name) for name in PIPELINES}


@pytest.fixture(scope="module")
def on_weir(folder):
    rows = {name: [] for name in PIPELINES}
    until = (START + timedelta(hours=1)).isoformat()
    for line in weir("replay", folder / "capture.jsonl", "--until", until).splitlines():
        result = json.loads(line)
        if result["payload"] != "":  # That erases a retained notice, and Flink retains none.
            rows[result["pipeline"]].append(result["payload"])
    return rows


def flat(row, prefix=""):
    """Without its nulls, since Flink cannot tell them from fields that are absent."""
    fields = {}
    for name, value in row.items():
        if isinstance(value, dict):
            fields |= flat(value, f"{prefix}{name}.")
        elif name == "leak":  # It is sometimes text, so on Flink it always is.
            fields[prefix + name] = str(value).lower()
        elif value is not None:
            fields[prefix + name] = value
    return fields


def canonical(rows, lacking):
    rows = [flat({name: row[name] for name in row.keys() - lacking}) for row in rows]
    return sorted(flink.canonical([row], sorted(row))[0] for row in rows)


@pytest.mark.parametrize("name", PIPELINES)
def test_pipeline(name, on_weir, on_flink):
    assert len(on_weir[name]) >= 10, "too few rows to show anything"
    lacking = LACKING.get(name, set())
    assert canonical(on_flink[name], lacking) == canonical(on_weir[name], lacking)
