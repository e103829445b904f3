"""Keeps the state folders that `kill -9` leaves of a pair of the program in WEIR."""

import json
import shutil
from contextlib import ExitStack, chdir

from gateway import HERE
from harness import Broker, Client, Daemon
from operating import ask, run
from pairing import Pair
from pipelines import FREEZERS, settle


def relative_daemon(folder, brokers, text):
    """Its saved configuration names no folder of this machine."""
    daemon = Daemon(folder, brokers, text)
    daemon.file = HERE / folder.name / daemon.file.name
    return daemon


def play(pair, client):
    """Leaves a raised and an acknowledged alarm, after a takeover, and a journal with a tail."""
    first, _ = pair.start()
    client.publish("in/f1", {"temp": -10})
    client.publish("in/f2", {"temp": -11})
    settle(client)
    run(first, "handover")
    active, standby = pair.formed()
    run(active, "ack", "too_warm", "f2", "--by", "night shift")
    run(active, "snapshot")
    client.publish("in/f1", {"temp": -9})
    client.publish("in/f3", {"temp": -8})
    settle(client)
    alerts = ask(active, "alerts")["alerts"]
    standby.kill()
    active.kill()
    return alerts


def pin_pair(folder, scratch):
    names = iter("ab")

    def make_weir(text, start, **brokers):
        return relative_daemon(scratch / next(names), brokers, text)

    with ExitStack() as stack:
        stack.enter_context(chdir(scratch))
        broker = Broker(scratch / "pair-broker")
        stack.callback(broker.close)
        broker.start()
        client = Client(broker, "test", ["out/#"])
        stack.callback(client.close)
        pair = Pair(broker, make_weir, FREEZERS, "1s")
        stack.callback(pair.close)
        for node in pair.nodes:
            stack.callback(node.kill)
        alerts = play(pair, client)

    for name, node in zip("ab", pair.nodes, strict=True):
        shutil.copytree(node.state, folder / name, ignore=shutil.ignore_patterns("*.sock", "*-shm"))
        (folder / name / "intact").unlink(missing_ok=True)  # It holds the id of this boot.
    (folder / "pipelines.yaml").write_text(FREEZERS.lstrip())
    (folder / "alerts.json").write_text(json.dumps(alerts, indent=2) + "\n")
