"""What each release left behind still works.

See docs/internals/development.md before changing a fixture.
"""

import json
import re
import subprocess
from pathlib import Path

import pytest
from gateway import HERE, RELEASES, gateway, replay
from harness import PATIENCE, ROOT, build_folder, program
from operating import lines_of

each_release = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda x: x.name)
each_example = pytest.mark.parametrize(
    "example",
    sorted(RELEASES.glob("*/examples/**/*.yaml")),
    ids=lambda file: str(file.relative_to(RELEASES)),
)


def check_covers(now, then, place="the whole"):
    """A later release may add members to an object, and round differently."""
    if isinstance(then, dict) and isinstance(now, dict):
        for name, value in then.items():
            assert name in now, f"{place} lacks {name}"
            check_covers(now[name], value, f"{place} > {name}")
    elif isinstance(then, list) and isinstance(now, list):
        assert len(now) == len(then), f"{place} is {now}, not {then}"
        for index, (one, other) in enumerate(zip(now, then, strict=True)):
            check_covers(one, other, f"{place} > {index}")
    else:
        assert now == (pytest.approx(then, rel=1e-9) if isinstance(then, float) else then), place


def read_lines(path):
    return lines_of(path.read_text())


@pytest.fixture
def site(release, tmp_path):
    """The release's state folder, with its plugins as built against its own headers."""
    built = build_folder() / "tests/compatibility" / release.name
    plugins = [built / f"{source.stem}.so" for source in release.glob("plugins/*.cpp")]
    with gateway(release / "daemon/files", plugins, tmp_path) as site:
        for message in read_lines(release / "daemon/retained.jsonl"):
            site.publish(message)
        yield site
        site.weir.stop()
        assert not re.search(r"error|Sanitizer", site.weir.log)


@each_release
def test_the_state_carries_on_as_if_the_daemon_had_never_stopped(release, site):
    # With this boot's id the folder is that of a crash, after which no input is in doubt.
    (HERE / "state/intact").write_text(Path("/proc/sys/kernel/random/boot_id").read_text())
    site.weir.start()
    site.weir.wait_log(r"recovered .* replaying [1-9]\d+ inputs")
    # This broker is not the one that retained the notices, so it is given each again.
    for topic in json.loads((release / "daemon/last_notices.json").read_text()):
        assert len(site.client.expect(topic)) == 1
        del site.client.by_topic[topic]
    site.play(read_lines(release / "daemon/after.jsonl"))
    expected = json.loads((release / "daemon/expected.json").read_text())
    site.client.expect("out/revised", len(expected["out/revised"]))  # Revisions are paced.
    site.open_queues()
    seen = site.seen()
    assert {name for name in seen if name.startswith("out/")} <= expected.keys()
    check_covers(seen, expected)


@each_release
def test_after_a_power_cut_alerts_are_announced_under_their_old_ids(release, site):
    site.weir.start()
    for topic, (notice,) in json.loads((release / "daemon/last_notices.json").read_text()).items():
        (again,) = site.client.expect(topic)
        for member in ("alert_id", "state", "severity", "since"):
            assert again[member] == notice[member], topic


def declarations(header):
    """The members of each struct, and the value of each constant."""
    code = re.sub(r"//.*", "", header.read_text())
    structs = re.findall(r"typedef struct (\w+) \{(.*?)\} \1;", code, re.DOTALL)
    constants = re.findall(r"\b(WEIR_\w+)(?: =)? (\d+)\b", code)
    return {name: body.split() for name, body in structs}, set(constants)


@each_release
def test_the_plugin_interface_has_only_grown(release):
    old_structs, old_constants = declarations(release / "plugins/include/weir/plugin.h")
    structs, constants = declarations(ROOT / "plugins/include/weir/plugin.h")
    assert ("WEIR_OK", "0") in old_constants and "WeirPlugin" in old_structs
    assert old_constants <= constants
    for name, members in old_structs.items():
        may_grow = members[:2] == ["uint32_t", "size;"]
        assert structs[name][: len(members) if may_grow else None] == members, name


@each_example
def test_an_example_gives_what_it_gave(example):
    tested = subprocess.run(
        [program(), "test", "-c", example], capture_output=True, text=True, timeout=PATIENCE
    )
    assert tested.returncode == 0, tested.stdout + tested.stderr
    expected = example.with_suffix(".out.jsonl")
    corrected = RELEASES.with_name("corrections") / expected.relative_to(RELEASES)
    if corrected.exists():
        assert example.name in (ROOT / "CHANGELOG.md").read_text()
        expected = corrected
    check_covers(replay(example), read_lines(expected))
