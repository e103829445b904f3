"""Writes releases/VERSION and pairs/VERSION for the program in WEIR. `./dev pin` runs it."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import inputs
import yaml
from gateway import HERE, PAIRS, RELEASES, gateway, replay
from harness import ROOT, build_folder, program, wait_for
from operating import run
from pin_pair import pin_pair
from pipelines import seconds

SCENARIO = Path(__file__).resolve().parent / "scenario"
PLUGIN_SOURCES = ROOT / "tests/plugin/probe"
ANOTHER_BOOT = "00000000-0000-0000-0000-000000000000\n"


def as_json(value):
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def write_lines(path, values):
    path.write_text("".join(as_json(each) + "\n" for each in values))


def write_groups(path, groups):
    """A map of lists, with an item a line."""
    parts = (
        f"{as_json(name)}: [\n" + ",\n".join(f"  {as_json(item)}" for item in items) + "\n]"
        for name, items in groups.items()
    )
    path.write_text("{\n" + ",\n".join(parts) + "\n}\n")


def pin_plugins(folder):
    shutil.copytree(PLUGIN_SOURCES, folder)
    shutil.copytree(ROOT / "plugins/include", folder / "include")


def capture_of(example):
    """The input of its tests, one after the other."""
    start = 1767225600  # 2026-01-01
    for test in yaml.safe_load(example.read_text())["tests"]:
        messages = [{"tst": start + seconds(each.pop("at", 0))} | each for each in test["input"]]
        yield from sorted(messages, key=lambda each: each["tst"])
        start = max([start, *(each["tst"] for each in messages)]) + 3600


def pin_examples(folder):
    examples = ROOT / "examples"
    for pattern in ("*.yaml", "*.csv", "devices/*.yaml"):
        for file in examples.glob(pattern):
            copy = folder / file.relative_to(examples)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
    for example in folder.rglob("*.yaml"):
        write_lines(example.with_suffix(".in.jsonl"), capture_of(example))
        write_lines(example.with_suffix(".out.jsonl"), replay(example))


def start_in_the_past(weir, clock):
    """Weir takes an absence of over a year for a step of the clock, so a folder from years ago
    opens in the same way on any day. Removing the offset in `clock` makes that step now."""
    clock.write_text(f"{inputs.START + 3600 - int(time.time()):+}")
    library = subprocess.check_output(
        ["faketime", "-m", "now", "printenv", "LD_PRELOAD"], text=True
    )
    weir.start(
        env={
            "LD_PRELOAD": library.strip(),
            "FAKETIME_TIMESTAMP_FILE": str(clock),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        }
    )


def copy_as_after_a_power_cut(weir, folder):
    """Copies of plugins are left out, since they run on one architecture only."""
    weir.process.send_signal(signal.SIGSTOP)
    os.waitpid(weir.process.pid, os.WUNTRACED)
    shutil.copytree(weir.state, folder, ignore=shutil.ignore_patterns("*.sock", "*.so", "*-shm"))
    weir.process.send_signal(signal.SIGCONT)
    (folder / "intact").write_text(ANOTHER_BOOT)


def pin_state(folder, scratch):
    """What the tests expect of the copy is what the daemon does that never stopped."""
    plugins = [build_folder() / f"tests/{each.stem}.so" for each in PLUGIN_SOURCES.iterdir()]
    with gateway(SCENARIO, plugins, scratch) as site:
        weir, client = site.weir, site.client
        for message in inputs.RETAINED:
            site.publish(message)
        start_in_the_past(weir, scratch / "clock")
        site.play(inputs.BEFORE)
        wait_for(lambda: site.queued("$table") == 0, "the history to be written")
        run(weir, "snapshot")
        wait_for(lambda: any(weir.state.glob("journal/archive/*.inputs")), "a compressed segment")

        site.play(inputs.TAIL)
        (HERE / "limits.csv").write_text(inputs.NEW_LIMITS)
        run(weir, "reload")
        site.play(inputs.TAIL_WITH_NEW_LIMITS)
        client.expect("health", len(client.distinct("health")) + 1)
        wait_for(lambda: site.queued("main") == 0, "the broker to confirm")
        shutil.copytree(SCENARIO, folder / "files")
        shutil.copy(HERE / "limits.csv", folder / "files")
        copy_as_after_a_power_cut(weir, folder / "files/state")
        notices = {topic: all[-1:] for topic, all in site.published().items() if "alert" in all[0]}
        write_groups(folder / "last_notices.json", notices)

        client.by_topic.clear()
        (scratch / "later").write_text("+0")
        (scratch / "later").replace(scratch / "clock")
        site.play(inputs.AFTER)
        time.sleep(2)  # Revisions are paced.
        site.open_queues()
        write_lines(folder / "retained.jsonl", inputs.RETAINED)
        write_lines(folder / "after.jsonl", inputs.AFTER)
        write_groups(folder / "expected.json", site.seen())
        weir.stop()


def check_nothing_is_of_this_machine(folder, scratch):
    boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    traces = [f"{ROOT}/", f"{Path.home()}/", str(scratch), boot_id]
    traces += [name for name in [socket.gethostname()] if len(name) > 8]  # Else it may be a word.
    for file in (each for each in folder.rglob("*") if each.is_file()):
        for trace in traces:
            assert trace.encode() not in file.read_bytes(), f"{file} holds {trace}"


def main():
    version = subprocess.check_output([program(), "--version"], text=True).split()[1]
    if (RELEASES / version).exists():
        sys.exit(f"{version} is pinned already; raise the version in CMakeLists.txt")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        release = scratch / version
        pin_plugins(release / "plugins")
        pin_examples(release / "examples")
        pin_state(release / "daemon", scratch)
        pin_pair(scratch / "pair", scratch)
        for folder in release / "daemon", scratch / "pair":
            check_nothing_is_of_this_machine(folder, scratch)
        shutil.copytree(release, RELEASES / version)
        shutil.copytree(scratch / "pair", PAIRS / version)
    print(f"Pinned {(RELEASES / version).relative_to(ROOT)}")


if __name__ == "__main__":
    main()
