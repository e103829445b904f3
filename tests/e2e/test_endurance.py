"""Half an hour under load, with reloads and outages, leaves nothing growing."""

import contextlib
import os
import time
from collections import Counter, namedtuple

import pytest
from harness import Firehose, wait_for
from operating import ask, run

MINUTES = 30
RATE = 1000
BATCH = 100
DEVICES = 200

PLANT = """
state: {journal: 8MiB}
sources:
  freezers: {topic: "in/{device}"}
pipelines:
  average:
    from: freezers
    steps: [aggregate: {window: {size: 1m, every: 10s}, fields: {temp: avg(temp)}}]
    to: averages/{device}
  too_warm:
    from: average
    steps: [alert: {when: temp > -19.EDIT, missing: 10m}]
    to: alerts/{device}
"""

Sample = namedtuple("Sample", "heap_kib descriptors journal_bytes other_bytes")


def send_for_half_a_minute(broker, sent):
    began = time.monotonic()
    with contextlib.closing(Firehose(broker)) as hose:
        for count in range(0, 30 * RATE, BATCH):
            hose.publish(
                (f"in/f{n % DEVICES}", {"temp": -20 + (n // 50_000 + n % DEVICES) % 2})
                for n in range(sent + count, sent + count + BATCH)
            )
            time.sleep(max(0, began + count / RATE - time.monotonic()))
    return sent + 30 * RATE


def sample(weir):
    """Leaves out the history, whose alarm log is meant to grow."""
    sizes = Counter()
    for path in weir.state.rglob("*"):
        with contextlib.suppress(FileNotFoundError):
            sizes[path.relative_to(weir.state).parts[0].split(".")[0]] += path.stat().st_size
    del sizes["history"]
    descriptors = len(os.listdir(f"/proc/{weir.process.pid}/fd"))
    return Sample(weir.heap_kib(), descriptors, sizes.pop("journal"), sizes.total())


@pytest.mark.slow
def test_memory_descriptors_and_disk_stay_flat(broker, make_weir):
    weir = make_weir(PLANT.replace("EDIT", "0"), main=broker)
    sent, samples = 0, []
    for round_number in range(1, 2 * MINUTES + 1):
        sent = send_for_half_a_minute(broker, sent)
        wait_for(lambda sent=sent: ask(weir, "status")["messages"] == sent, "all the input")
        samples.append(sample(weir))
        weir.configure(PLANT.replace("EDIT", str(round_number % 10)))
        run(weir, "reload")
        if round_number % 4 == 0:
            broker.stop()
            time.sleep(3)
            broker.start()

    # Bounded tables have filled by the tenth minute. A snapshot in flight makes peaks.
    early, late = (
        Sample(*map(min, zip(*part, strict=True))) for part in (samples[20:28], samples[-8:])
    )
    print(f"{sent} messages; minutes 10 to 14: {early}; the last four: {late}")
    assert late.heap_kib - early.heap_kib < 512
    assert late.descriptors <= early.descriptors
    assert late.other_bytes - early.other_bytes < 2**20
    assert late.journal_bytes <= 8 * 2**20  # Compressed, it takes long to reach its limit.
