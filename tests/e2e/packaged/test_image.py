"""The image for WEIR_ARCH, unpacked by umoci and run by runc as the Compose file would have it run.

The container shares this machine's network, to reach the test's broker on loopback. Needs root.
"""

import json
import os
import re
import subprocess
import uuid

import pytest
import yaml
from harness import ROOT, Process
from packages import VERSION, package, run

ARCH = os.environ["WEIR_ARCH"]
COMPOSE = ROOT / "packaging/compose"
SERVICE = yaml.safe_load((COMPOSE / "compose.yaml").read_text())["services"]["weir"]
TOPIC = "alerts/kitchen/f1/too_warm"

native = pytest.mark.skipif(
    run("dpkg", "--print-architecture").strip() != ARCH, reason="needs this machine's architecture"
)


@pytest.fixture(scope="module")
def layout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("layout")
    run("tar", "-xf", package(ARCH, "oci.tar"), "-C", folder)
    return folder


@pytest.fixture(scope="module")
def settings(layout):
    (manifest,) = json.loads((layout / "manifest.json").read_text())
    assert manifest["RepoTags"] == [SERVICE["image"]]
    return json.loads((layout / manifest["Config"]).read_text())["config"]


class Container(Process):
    def __init__(self, layout, folder, broker):
        super().__init__()
        self.name = f"weir-{uuid.uuid4()}"
        self.bundle = folder / "bundle"
        self.runc = ["runc", "--root", folder / "runc"]
        run("umoci", "unpack", "--image", f"{layout}:{VERSION}", self.bundle)
        run("cp", "-a", self.bundle / "rootfs/var/lib/weir", folder / "volume")

        spec = json.loads((self.bundle / "config.json").read_text())
        spec["root"]["readonly"] = SERVICE["read_only"]
        spec["process"] |= {"terminal": False, "capabilities": {}, "noNewPrivileges": True}
        spec["process"]["env"].append(f"BROKER={broker.url}")
        linux = spec["linux"]
        linux["namespaces"] = [each for each in linux["namespaces"] if each["type"] != "network"]
        bound = {"/etc/weir": (COMPOSE / "weir", "ro"), "/var/lib/weir": (folder / "volume", "rw")}
        spec["mounts"] = [each for each in spec["mounts"] if each["destination"] not in bound]
        for place, (source, mode) in bound.items():
            mount = {"destination": place, "source": str(source), "options": ["bind", mode]}
            spec["mounts"].append(mount)
        (self.bundle / "config.json").write_text(json.dumps(spec))

    def start(self):
        self.spawn([*self.runc, "run", "--bundle", self.bundle, self.name])
        self.wait_log(r"\bready\b")

    def inside(self, *command):
        return run(*self.runc, "exec", self.name, *command)

    def signal(self, name):
        run(*self.runc, "kill", self.name, name)
        return self.wait()


@pytest.fixture
def container(layout, tmp_path, broker):
    made = Container(layout, tmp_path, broker)
    yield made
    print(made.all_logs)
    if made.alive:
        made.signal("KILL")


def test_it_is_small_and_has_no_root(settings):
    assert package(ARCH, "oci.tar").stat().st_size < 30 * 2**20
    assert settings["User"] == "1883:1883"
    assert list(settings["Volumes"]) == ["/var/lib/weir"]
    assert settings["Healthcheck"]["Test"] == SERVICE["healthcheck"]["test"]


@native
def test_an_alarm_outlasts_a_kill_and_a_stop(container, settings, broker, make_client):
    client = make_client(broker, "alerts/#")
    container.start()
    health = container.inside(*settings["Healthcheck"]["Test"][1:])
    assert re.search(r"^main +\S+ +connected", health, re.M)
    client.publish("site/kitchen/f1/telemetry", {"temp": -9})
    (raised,) = client.expect(TOPIC)
    container.inside("weir", "ack", "too_warm", "--by", "test")

    container.signal("KILL")
    container.start()
    assert container.signal("TERM") == 0
    client.publish("site/kitchen/f1/telemetry", {"temp": -20})
    container.start()
    cleared = client.expect(TOPIC, 2)[-1]
    assert (cleared["state"], cleared["alert_id"]) == ("cleared", raised["alert_id"])
    assert "error" not in container.all_logs


@native
def test_the_health_check_fails_with_no_daemon(container, settings):
    container.start()
    container.signal("KILL")
    spec = json.loads((container.bundle / "config.json").read_text())
    spec["process"]["args"] = settings["Healthcheck"]["Test"][1:]
    (container.bundle / "config.json").write_text(json.dumps(spec))
    command = [*container.runc, "run", "--bundle", container.bundle, container.name]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert checked.returncode == 1 and "weir:" in checked.stderr


@native
def test_it_has_what_weir_loads_as_it_runs(container, tmp_path):
    root = container.bundle / "rootfs"
    plugins = b"".join(each.read_bytes() for each in root.glob("usr/lib/weir/plugins/*.so"))
    libraries = {name.decode() for name in re.findall(rb"lib\w+\.so\.\d+", plugins)}
    libraries.discard("libonnxruntime.so.1")  # Debian 12 has none.
    assert "libcurl.so.4" in libraries
    container.start()
    preload = ["--env", "LD_PRELOAD=" + ":".join(libraries)]
    command = [*container.runc, "exec", *preload, container.name, "weir", "--version"]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""

    assert (root / "etc/ssl/certs/ca-certificates.crt").read_text().count("BEGIN") > 100
    text = "schedules: {day: {timezone: Europe/Berlin, times: [mon 08:00-16:00]}} # \xb0"
    (tmp_path / "volume/zone.yaml").write_bytes(text.encode("latin-1"))
    container.inside("weir", "check", "-c", "/var/lib/weir/zone.yaml", "--encoding", "windows-1252")
