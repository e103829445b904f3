"""The time to `ready` on an empty state, and the memory at rest, of the program in WEIR."""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import Broker, Daemon, program
from pipelines import FREEZERS

ROUNDS = 15


def start_once(folder, broker):
    """Gives milliseconds and MiB."""
    files = Daemon(folder, {"main": {"url": broker.url}}, FREEZERS)
    command = [program(), "run", "-c", files.file, "--state-dir", files.state]
    began = time.perf_counter()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as weir:
        try:
            assert any(re.search(r"\bready\b", line) for line in weir.stderr)
            took = time.perf_counter() - began
            time.sleep(0.5)
            status = Path(f"/proc/{weir.pid}/status").read_text()
        finally:
            weir.kill()
    return took * 1000, int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1024


def report(name, values, unit, target):
    median = statistics.median(values)
    verdict = "met" if median <= target else "MISSED"
    spread = f"{min(values):.1f} to {max(values):.1f}"
    print(f"  {name:<20}{median:6.1f} {unit:<4}({spread})  at most {target}: {verdict}")


with tempfile.TemporaryDirectory() as temporary:
    broker = Broker(Path(temporary, "broker"))
    try:
        broker.start()
        rounds = [start_once(Path(temporary, str(number)), broker) for number in range(ROUNDS)]
    finally:
        broker.close()

print(f"A start on an empty state, median of {ROUNDS}; the targets are the packaged build's")
report("start to ready", [took for took, _ in rounds], "ms", 50)
report("resident at rest", [resident for _, resident in rounds], "MiB", 12)
