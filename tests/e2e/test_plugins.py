"""Plugins in the running daemon. New versions are made by editing the bytes of real ones."""

import json
import re
import signal
import threading
import time
from pathlib import Path

import pytest
from harness import Firehose, program, wait_for

LEVELS = """
plugins: vibration.so
sources:
  bursts: {topic: "in/{device}"}
pipelines:
  level:
    from: bursts
    steps: [aggregate: {window: {count: 4}, fields: {level: rms(v)}}]
    to: ["out/level/{device}", file: levels.jsonl]
  count:
    from: bursts
    steps: [set: {n: total(1)}]
    to: out/count/{device}
"""

PROBED = """
plugins: probe.so
sources:
  words: {topic: "in/{device}"}
pipelines:
  echo:
    from: words
    to:
      - out/{device}
      - {probe: {path: sent, key: hunter2}, topic: "key/{device}", payload: "{value}"}
"""


def built(name):
    folder = Path(program()).parent
    places = [folder / place / name for place in ("plugins", "release/plugins", "tests")]
    return next(place for place in places if place.exists()).read_bytes()


def with_names_exchanged(plugin):
    """Its `rms` is the crest factor, whose state has another size."""
    rms, crest = (name.ljust(44, b"\0") for name in (b"rms", b"crest_factor"))
    return re.sub(rms + b"|" + crest, lambda found: crest if found[0] == rms else rms, plugin)


def with_tail(plugin, number):
    """The same code in a file with another hash."""
    return plugin + str(number).encode()


def lines(path):
    return path.read_text().splitlines() if path.exists() else []


def start(make_weir, broker, text, plugin):
    weir = make_weir(text, start=False, main=broker)
    weir.plugin = weir.file.with_name(plugin)
    weir.plugin.write_bytes(built(plugin))
    weir.start()
    return weir


def feed(client, values, total):
    for value in values:
        client.publish("in/a", {"v": value})
    client.expect("out/count/a", total)


def levels(client, count):
    return [result["level"] for result in client.expect("out/level/a", count)]


def mapped_plugins(weir):
    return set(re.findall(r"weir-plugin-\w+", Path(f"/proc/{weir.process.pid}/maps").read_text()))


@pytest.mark.threads
def test_a_plugin_overwritten_in_place_keeps_its_windows(make_weir, broker, client):
    weir = start(make_weir, broker, LEVELS, "vibration.so")
    original = built("vibration.so")
    feed(client, [3, 4], 2)
    weir.configure("pipelines: {not: yet}")  # A swap does not read the file.

    weir.plugin.write_bytes(original[:5000])
    weir.wait_log(r"vibration\.so is refused: it is cut short; the old one keeps running")
    feed(client, [0], 3)
    weir.plugin.write_bytes(original.replace(b"rms".ljust(44, b"\0"), b"rmx".ljust(44, b"\0")))
    weir.wait_log(r"vibration\.so is refused: .*`rms`.*keeps running")
    weir.plugin.write_bytes(with_tail(original, 1))
    weir.wait_log("reloaded")
    feed(client, [0], 4)
    assert levels(client, 1) == [2.5]

    weir.plugin.write_bytes(with_names_exchanged(original))
    weir.wait_log(r"rms\(v\) starts afresh")
    weir.wait_log("reloaded", 2)
    feed(client, [3, 4, 0, 0], 8)
    assert levels(client, 2) == [2.5, 1.6]
    assert weir.log.count("is refused") == 2
    wait_for(lambda: len(mapped_plugins(weir)) == 2, "the old plugins to be unloaded")

    weir.stop()
    written = lines(weir.file.with_name("levels.jsonl"))
    assert [json.loads(line)["level"] for line in written] == [2.5, 1.6]


def test_a_reload_takes_a_new_plugin_or_changes_nothing(make_weir, broker, client):
    weir = start(make_weir, broker, LEVELS, "vibration.so")
    feed(client, [3, 4], 2)
    weir.plugin.chmod(0o666)
    weir.process.send_signal(signal.SIGHUP)
    weir.wait_log(r"error: the plugin \S+vibration\.so is refused: it is writable by others")
    feed(client, [0, 0], 4)
    assert levels(client, 1) == [2.5]

    weir.plugin.write_bytes(with_names_exchanged(built("vibration.so")))
    weir.plugin.chmod(0o644)
    weir.process.send_signal(signal.SIGHUP)
    weir.wait_log("reloaded")
    feed(client, [3, 4, 0, 0], 8)
    assert levels(client, 2) == [2.5, 1.6]


def test_recovery_runs_the_plugin_that_ran_before_the_crash(make_weir, broker, client):
    weir = start(make_weir, broker, LEVELS, "vibration.so")
    blocked = weir.file.with_name("levels.jsonl")
    wait_for(blocked.exists, "the output to open")
    blocked.unlink()
    blocked.mkdir()
    feed(client, [3, 4, 0, 0], 4)
    weir.wait_log(r"output \$file/level: cannot open .*its messages wait")
    weir.kill()

    blocked.rmdir()
    weir.plugin.write_bytes(with_names_exchanged(built("vibration.so")))
    weir.start()
    feed(client, [3, 4, 0, 0], 8)
    wait_for(lambda: len(lines(blocked)) == 2, "both results")
    assert [json.loads(line)["level"] for line in lines(blocked)] == [2.5, 1.6]
    assert "error" not in weir.log


def test_an_output_is_retried_in_order_and_keeps_its_secret(make_weir, broker, client):
    weir = start(make_weir, broker, PROBED, "probe.so")
    sent = weir.file.with_name("sent")
    sent.with_suffix(".down").touch()
    for word in ["one", "poison", "two"]:
        client.publish("in/a", word)
    client.expect("out/a", 3)
    weir.wait_log(r"no way in with the key \*\*\*")
    weir.restart("stop")

    sent.with_suffix(".down").unlink()
    wait_for(lambda: len(lines(sent)) == 2, "the queued messages")
    weir.wait_log("a message was refused, and is dropped: that is poison")
    weir.restart("stop")
    client.publish("in/a", "three")
    wait_for(lambda: len(lines(sent)) == 3, "a further message")
    assert [line.split()[1:] for line in lines(sent)] == [
        ["key/a", word] for word in ["one", "two", "three"]
    ]
    assert len({line.split()[0] for line in lines(sent)}) == 3
    assert "hunter2" not in weir.all_logs
    assert not any(b"hunter2" in content for content in weir.state_files().values())


@pytest.mark.parametrize("name", ["format", "units"])
def test_an_output_may_have_the_name_of_a_later_key(make_weir, broker, client, name):
    weir = make_weir(PROBED.replace("{probe:", f"{{{name}:"), start=False, main=broker)
    old, new = (each.encode().ljust(44, b"\0") for each in ("probe", name))
    weir.file.with_name("probe.so").write_bytes(built("probe.so").replace(old, new))
    weir.start()
    client.publish("in/a", "one")
    wait_for(lambda: lines(weir.file.with_name("sent")), "the message")
    weir.restart("kill")
    assert "hunter2" not in weir.all_logs
    assert not any(b"hunter2" in content for content in weir.state_files().values())


def test_a_hung_output_holds_up_neither_brokers_nor_a_stop(make_weir, broker, client):
    weir = start(make_weir, broker, PROBED, "probe.so")
    sent = weir.file.with_name("sent")
    sent.with_suffix(".hang").touch()
    for count, word in enumerate(["one", "two"], start=1):
        client.publish("in/a", word)
        client.expect("out/a", count)
    weir.stop()

    weir.configure(PROBED.replace("path: sent", "path: elsewhere"))
    weir.start()
    elsewhere = sent.with_name("elsewhere")
    wait_for(lambda: len(lines(elsewhere)) == 2, "the queued messages")
    weir.configure(PROBED.replace("path: sent", "path: third"))
    weir.process.send_signal(signal.SIGHUP)
    weir.wait_log("reloaded")
    client.publish("in/a", "three")
    wait_for(lambda: lines(sent.with_name("third")), "a message under the new options")


BUSY = """
plugins: vibration.so
state: {journal: 1MiB} # So that compression, which takes some heap, begins in the first seconds.
sources:
  bursts: {topic: "in/{device}"}
pipelines:
  swapped:
    from: bursts
    steps: [aggregate: {window: {count: 200, every: 100}, fields: {level: rms(v)}}]
    to: out/swapped
  untouched:
    from: bursts
    steps: [aggregate: {window: {count: 200, every: 100}, fields: {sum: sum(v)}}]
    to: out/untouched
"""


def resident_kib(weir):
    """The heap and the copies of plugins; the pages of files come and go."""
    status = Path(f"/proc/{weir.process.pid}/status").read_text()
    return sum(map(int, re.findall(r"Rss(?:Anon|Shmem):\s+(\d+)", status)))


@pytest.mark.parametrize("swaps", [4, pytest.param(100, marks=pytest.mark.slow)])
def test_swaps_under_load_change_no_output_and_leak_nothing(make_weir, broker, client, swaps):
    weir = start(make_weir, broker, BUSY, "vibration.so")
    values = []
    done = threading.Event()

    def send_2000_a_second():
        hose = Firehose(broker)
        began = time.monotonic()
        while not done.wait(max(0, began + len(values) / 2000 - time.monotonic())):
            batch = [(len(values) + i) * 7919 % 1000 for i in range(100)]
            hose.publish([("in/a", {"v": value}) for value in batch])
            values.extend(batch)
        hose.close()

    sender = threading.Thread(target=send_2000_a_second)
    began = time.monotonic()
    sender.start()
    memory, descriptors = [], []
    try:
        for number in range(1, swaps + 1):
            weir.plugin.write_bytes(with_tail(built("vibration.so"), number))
            weir.wait_log("reloaded", number)
            memory.append(resident_kib(weir))
            descriptors.append(len(list(Path(f"/proc/{weir.process.pid}/fd").iterdir())))
    finally:
        done.set()
        sender.join()
    print(f"{len(values) / (time.monotonic() - began):.0f} msg/s; KiB: {memory}")

    windows = [values[end - 200 : end] for end in range(200, len(values) + 1, 100)]
    untouched = client.expect("out/untouched", len(windows))
    assert [result["sum"] for result in untouched] == [sum(window) for window in windows]
    swapped = client.expect("out/swapped", len(windows))
    assert [result["level"] for result in swapped] == pytest.approx(
        [(sum(value * value for value in window) / 200) ** 0.5 for window in windows]
    )
    wait_for(lambda: len(mapped_plugins(weir)) == 1, "the old plugins to be unloaded")
    if swaps == 100:
        assert min(memory[-20:]) < min(memory[20:40]) + 512
        assert min(descriptors[-20:]) <= min(descriptors[20:40])
        assert len(list(weir.state.glob("plugin-*"))) < 10
