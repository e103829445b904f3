"""What the program in WEIR spends on 100 Modbus devices of 50 registers, each read every second."""

import json
import os
import re
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import Broker, Daemon, wait_for
from modbus_server import ModbusServer, Unit
from operating import ask, named

DEVICES, REGISTERS, SECONDS = 100, 50, 15


def configuration(url):
    registers = {f"r{n}": {"holding": n, "type": "int16", "scale": 0.1} for n in range(REGISTERS)}
    devices = {f"d{unit}": unit for unit in range(1, DEVICES + 1)}
    packs = {"modbus": {"url": url, "every": "1s", "devices": devices, "registers": registers}}
    alert = {"when": " or ".join(f"{name} > 1000" for name in registers)}
    pipelines = {"high": {"from": "packs", "steps": [{"alert": alert}], "to": "out/{device}"}}
    return f"sources: {json.dumps({'packs': packs})}\npipelines: {json.dumps(pipelines)}\n"


def sample(weir):
    """The time, the daemon's CPU seconds, and the readings that it has taken."""
    fields = Path(f"/proc/{weir.process.pid}/stat").read_text().rpartition(")")[2].split()
    cpu = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return time.monotonic(), cpu, named(ask(weir, "status")["brokers"], "$modbus/packs")["received"]


with tempfile.TemporaryDirectory() as temporary, ExitStack() as stack:
    folder = Path(temporary)
    units = {
        unit: Unit({n: unit + 7 * n for n in range(REGISTERS)}) for unit in range(1, DEVICES + 1)
    }
    server = stack.enter_context(closing(ModbusServer(folder, "tcp", units)))
    broker = stack.enter_context(closing(Broker(folder / "broker")))
    broker.start()
    weir = Daemon(folder / "weir", {"main": {"url": broker.url}}, configuration(server.url))
    stack.callback(weir.kill)
    weir.start()
    wait_for(lambda: units[DEVICES].requests, "the first round")
    time.sleep(0.5)
    before = sample(weir)
    time.sleep(SECONDS)
    took, cpu, readings = (end - start for start, end in zip(before, sample(weir), strict=True))
    status = Path(f"/proc/{weir.process.pid}/status").read_text()
    peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) / 1024

print(f"Modbus TCP: {DEVICES} devices of {REGISTERS} registers each second, and an alert on all")
print(f"  {'readings':<20}{readings / took:6.1f} a second")
print(f"  {'CPU':<20}{100 * cpu / took:6.1f} % of one core")
print(f"  {'resident at most':<20}{peak:6.1f} MiB")
