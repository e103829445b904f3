"""The state folders that a pair of each release left at `kill -9` open whole."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from harness import ROOT
from operating import ask, run
from pairing import Pair
from pipelines import counts

PAIRS = sorted((ROOT / "tests/compatibility/pairs").iterdir())


def essentials(alerts):
    names = ("alert_id", "key", "state", "since", "message", "acknowledged")
    return [{name: alert.get(name) for name in names} for alert in alerts]


@pytest.mark.parametrize("release", PAIRS, ids=lambda folder: folder.name)
@pytest.mark.parametrize("first", ["both", "a", "b"])
def test_either_node_carries_on(release, first, broker, client, make_weir):
    pair = Pair(broker, make_weir, (release / "pipelines.yaml").read_text(), "1s")
    nodes = dict(zip("ab", pair.nodes, strict=True))
    for name, node in nodes.items():
        shutil.copytree(release / name, node.state)
        (node.state / "intact").write_text(Path("/proc/sys/kernel/random/boot_id").read_text())
    with closing(pair):
        if first == "both":
            pair.start()
        else:
            nodes.pop(first).start()
            nodes.popitem()[1].start()
        run(pair.formed()[0], "handover")
        active, standby = pair.formed()

        then = json.loads((release / "alerts.json").read_text())
        now = [each for each in ask(active, "alerts")["alerts"] if each["alert"] == "too_warm"]
        assert len(then) == 3 and essentials(now) == essentials(then)
        client.publish("in/f1", {"temp": -20})
        assert counts(client, "f1")[-1] == 3
        cleared = client.distinct("out/alert/f1")[-1].json
        (raised,) = (each for each in then if each["key"] == {"device": "f1"})
        assert (cleared["state"], cleared["alert_id"]) == ("cleared", raised["alert_id"])
        standby.stop()
        active.stop()
