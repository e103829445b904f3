"""The life of the package under a real systemd, by the very commands of docs/guides/install.md.

The tests are one story on one machine, and run in order.
"""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from harness import ROOT
from machine import Machine
from packages import VERSION, package, run

MANUAL = (ROOT / "docs/guides/install.md").read_text()

# Numbers the readings, which shows any that is lost or counted twice.
COUNTER = """
pipelines:
  count:
    from: freezers
    steps: [set: {n: hang(total(1))}]
    to:
      - {topic: "count/{device}", payload: "{n}", retain: true}
      - {file: /var/lib/weir/counts, payload: "{n}"}
"""

CLOUD_LISTENER = """
listener 1883 127.0.0.1
allow_anonymous true
listener 8883 127.0.0.1
cafile /srv/ca.pem
certfile /srv/server.pem
keyfile /srv/server.key
require_certificate true
password_file /srv/passwords
"""


def make_certificates(folder):
    def make(name, *options):
        command = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
        names = ["-subj", f"/CN={name}", "-out", f"{name}.pem", "-keyout", f"{name}.key"]
        run(*command.split(), *names, *options, cwd=folder)

    make("ca")
    make("client", "-CA", "ca.pem", "-CAkey", "ca.key")
    make("server", "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "subjectAltName=DNS:gateway")


@pytest.fixture(scope="module")
def booted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("machine")
    files, unpacked = folder / "files", folder / "unpacked"
    files.mkdir()
    shutil.copy(package("amd64"), files)
    make_certificates(files)
    run("dpkg-deb", "--raw-extract", package("amd64"), unpacked)
    source = Path(__file__).with_name("hang.c")
    compiler = ["x86_64-linux-gnu-gcc", "-shared", "-fPIC", f"-I{unpacked}/usr/include"]
    run(*compiler, source, "-o", files / "hang.so")
    run("sed", "-i", "/^Version/s/$/+next/", unpacked / "DEBIAN/control")
    run("sed", "-i", "$a# New.", unpacked / "usr/share/weir/weir.yaml")
    run("dpkg-deb", "--root-owner-group", "-Znone", "--build", unpacked, files / "next.deb")
    (unpacked / "usr/bin/weir").write_text("#!/bin/sh\necho 'it refuses all' >&2; exit 2")
    run("dpkg-deb", "--root-owner-group", "-Znone", "--build", unpacked, files / "strict.deb")

    machine = Machine(os.environ["WEIR_SUITE"], folder)
    try:
        machine.start()
        machine.sh("useradd pi; useradd guest; chown -R pi /srv; chmod -R a+rX /srv")
        machine.write("/etc/sudoers.d/pi", "pi ALL=NOPASSWD: ALL")
        yield machine
    finally:
        machine.close()


@pytest.fixture
def gateway(booted):
    yield booted
    print(booted.sh("journalctl -u weir -n 60"))


def as_user(user, script):
    return f"runuser -u {user} -- timeout 300 bash -ec {shlex.quote(script)}"


def follow(gateway, heading):
    """Does what that section of the manual says, with this machine as the remote broker."""
    section = MANUAL.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    for path, text in re.findall(r"`(/etc/\S+)`:\n\n```yaml\n(.*?)```", section, re.S):
        gateway.write(path, text.replace("mqtt.example.com", "gateway"))
    return gateway.sh(as_user("pi", re.search(r"```sh\n(.*?)```", section, re.S)[1]))


def unit(gateway, name):
    return gateway.sh(f"systemctl show weir --value -p {name}")


def ask(gateway, command):
    return json.loads(gateway.sh(as_user("pi", f"weir {command} --json 2>/dev/null")))


def raised(gateway):
    return {each["key"]["device"]: each["alert_id"] for each in ask(gateway, "alerts")["alerts"]}


def publish(gateway, device, temp):
    gateway.sh(f"""mosquitto_pub -q 1 -t site/kitchen/{device}/telemetry -m '{{"temp":{temp}}}'""")


def wait_retained(gateway, topic, text):
    gateway.wait_until(f"[[ $(mosquitto_sub -t {topic} -C 1 -W 5) == {text} ]]")


def count(gateway, device, expected):
    publish(gateway, device, -20)
    wait_retained(gateway, f"count/{device}", expected)


def test_it_starts_once_installed(gateway):
    follow(gateway, "Install")
    assert (unit(gateway, "SubState"), unit(gateway, "UnitFileState")) == ("running", "enabled")
    assert gateway.sh(f"stat -c %U /proc/{unit(gateway, 'MainPID')}") == "weir"
    gateway.wait_until("systemctl show weir -p StatusText | grep 'local is connected'")
    assert "weir replay" in gateway.sh("man weir")
    assert gateway.sh("dpkg --verify weir") == ""


def test_the_unit_is_sound_and_hardened(gateway):
    assert gateway.sh("systemd-analyze verify --recursive-errors=no weir.service") == ""
    verdict = gateway.sh("systemd-analyze security weir").splitlines()[-1]
    print(verdict)
    assert float(re.search(r": (\d+\.\d)", verdict)[1]) <= 2.0


def test_the_first_alert(gateway):
    assert '"message":"f1 is at -9"' in follow(gateway, "The first alert")
    assert raised(gateway).keys() == {"f1"}
    gateway.wait_until("systemctl show weir -p StatusText | grep 'alerts raised: 1'")


def test_only_the_group_may_use_the_commands(gateway):
    assert ask(gateway, "status")["running"]
    code, output = gateway.attempt(as_user("guest", "weir status"))
    assert code == 1 and "group" in output


def test_a_reload_loads_plugins_and_keeps_the_alert(gateway):
    before = unit(gateway, "MainPID"), raised(gateway)
    gateway.write("/etc/weir/pipelines.d/count.yaml", COUNTER)
    gateway.sh("install -m 644 hang.so /usr/lib/weir/plugins/; systemctl reload weir")
    count(gateway, "a", 1)
    gateway.wait_until("grep -x 1 /var/lib/weir/counts")
    assert (unit(gateway, "MainPID"), raised(gateway)) == before


def test_a_bad_configuration_changes_nothing_and_does_not_loop(gateway):
    before = raised(gateway)
    gateway.write("/etc/weir/pipelines.d/bad.yaml", "piplines: {}")
    assert gateway.attempt("systemctl reload weir")[0] != 0
    assert unit(gateway, "SubState") == "running"
    count(gateway, "a", 2)

    assert gateway.attempt("systemctl restart weir")[0] != 0
    gateway.sh("sleep 5")  # Longer than RestartSec.
    assert (unit(gateway, "SubState"), unit(gateway, "NRestarts")) == ("failed", "0")
    assert "bad.yaml:1" in gateway.sh(
        f"journalctl -p err _SYSTEMD_INVOCATION_ID={unit(gateway, 'InvocationID')}"
    )
    assert raised(gateway) == before  # From the snapshot.
    gateway.sh("rm /etc/weir/pipelines.d/bad.yaml; systemctl start weir")
    count(gateway, "a", 3)


def test_the_log_suits_the_journal(gateway):
    entries = map(json.loads, gateway.sh("journalctl -t weir -o json").splitlines())
    priorities = {entry["MESSAGE"]: entry["PRIORITY"] for entry in entries}
    assert priorities["stopped, with the state saved"] == "6"
    assert not [message for message in priorities if re.match(r"<\d>|\d{4}-\d\d", message)]


def test_credentials_and_tls(gateway):
    gateway.write("/etc/mosquitto/conf.d/listeners.conf", CLOUD_LISTENER)
    gateway.sh("""
        sed -i '1i per_listener_settings true' /etc/mosquitto/mosquitto.conf
        echo 'open sesame' >cloud.password
        mosquitto_passwd -c -b passwords gateway-7 'open sesame'
        chown mosquitto passwords
        systemctl restart mosquitto
    """)
    follow(gateway, "Passwords and TLS")
    publish(gateway, "f2", -5)
    wait_retained(gateway, "gateway-7/alerts/kitchen/f2", "*raised*")
    gateway.sh(as_user("pi", "weir check"))
    assert gateway.attempt(as_user("pi", "cat /etc/weir/credentials/cloud.password"))[0] != 0
    assert "sesame" not in gateway.sh("journalctl -u weir")


def test_the_watchdog_restarts_a_frozen_daemon(gateway):
    before = raised(gateway)
    fed = unit(gateway, "WatchdogTimestampMonotonic")
    gateway.wait_until(f"(($(systemctl show weir --value -p WatchdogTimestampMonotonic) > {fed}))")
    assert unit(gateway, "NRestarts") == "0"
    gateway.sh(f"kill -STOP {unit(gateway, 'MainPID')}")
    count(gateway, "b", 1)  # A reading that came meanwhile is not lost.
    assert unit(gateway, "NRestarts") == "1"
    assert "Watchdog timeout" in gateway.sh("journalctl -u weir")
    assert raised(gateway) == before


def test_a_plugin_that_hangs_is_quarantined_until_its_file_changes(gateway):
    before = raised(gateway)
    gateway.sh("touch /var/lib/weir/hang")
    publish(gateway, "b", -20)
    gateway.wait_until("weir status --running | grep 'quarantined pipelines: count'")
    assert unit(gateway, "NRestarts") == "2"
    gateway.sh("echo >>/usr/lib/weir/plugins/hang.so")
    gateway.wait_until("[[ $(weir status; weir alerts) != *quarantined\\ pipelines* ]]")
    count(gateway, "b", 2)
    assert raised(gateway) == before


def test_a_release_that_refuses_the_configuration_never_runs(gateway):
    count(gateway, "d", 1)
    process, alerts = unit(gateway, "MainPID"), raised(gateway)
    code, output = gateway.attempt("dpkg -i strict.deb 2>&1")
    assert code != 0 and "it refuses all" in output and "previous program" in output
    assert unit(gateway, "MainPID") == process
    count(gateway, "d", 2)
    gateway.sh("systemctl restart weir")
    count(gateway, "d", 3)

    gateway.write("/etc/weir/pipelines.d/bad.yaml", "piplines: {}")
    process = unit(gateway, "MainPID")
    code, output = gateway.attempt(f"dpkg -i {package('amd64').name} 2>&1")
    assert code != 0 and "bad.yaml:1" in output
    assert unit(gateway, "MainPID") == process
    gateway.sh("rm /etc/weir/pipelines.d/bad.yaml; dpkg --configure -a")
    assert unit(gateway, "MainPID") not in (process, "0")
    assert unit(gateway, "BindReadOnlyPaths") == ""
    assert raised(gateway) == alerts
    count(gateway, "d", 4)


def test_a_damaged_package_leaves_nothing_behind(gateway):
    process = unit(gateway, "MainPID")
    assert gateway.attempt("head -c -100000 next.deb >cut.deb; dpkg -i cut.deb")[0] != 0
    assert (unit(gateway, "MainPID"), unit(gateway, "BindReadOnlyPaths")) == (process, "")
    assert gateway.sh("ls /usr/lib/weir") == "plugins"


def test_an_upgrade_checks_with_the_environment_of_the_unit(gateway):
    gateway.write("/etc/weir/pipelines.d/site.yaml", 'sources: {own: {topic: "${SITE}/{device}"}}')
    gateway.write("/etc/systemd/system/weir.service.d/site.conf", "[Service]\nEnvironment=SITE=a")
    gateway.sh("systemctl daemon-reload; systemctl restart weir")
    process = unit(gateway, "MainPID")
    gateway.sh(f"dpkg -i {package('amd64').name}")
    assert unit(gateway, "MainPID") not in (process, "0")
    gateway.sh("rm -r /etc/weir/pipelines.d/site.yaml /etc/systemd/system/weir.service.d")


def test_an_upgrade_keeps_configuration_and_state(gateway):
    count(gateway, "c", 1)
    process, alerts = unit(gateway, "MainPID"), raised(gateway)
    gateway.sh("echo '# Mine.' >>/etc/weir/weir.yaml; apt-get install -y ./next.deb")
    assert gateway.sh("dpkg-query -W -f '${Version}' weir") == f"{VERSION}+next"
    assert unit(gateway, "MainPID") not in (process, "0")
    assert gateway.sh("tail -1 /etc/weir/weir.yaml") == "# Mine."
    assert raised(gateway) == alerts
    count(gateway, "c", 2)


def test_it_starts_at_boot_after_a_reset(gateway):
    gateway.sh("sync")
    publish(gateway, "f3", -5)
    wait_retained(gateway, "alerts/kitchen/f3/too_warm", "*raised*")
    before = raised(gateway)
    gateway.reset()
    assert ask(gateway, "status")["running"]
    assert raised(gateway) == before


def test_only_a_purge_removes_and_a_backup_restores(gateway):
    before = raised(gateway)
    follow(gateway, "Backup")
    gateway.sh("apt-get remove -y weir")
    assert unit(gateway, "MainPID") == "0"
    gateway.sh("apt-get install -y ./next.deb")
    assert ask(gateway, "status")["running"]
    assert raised(gateway) == before

    gateway.sh("apt-get purge -y weir")
    assert gateway.sh("find /etc /var/lib -maxdepth 1 -name weir") == ""
    assert gateway.sh("find /etc/systemd -name 'weir*'") == ""
    gateway.sh("apt-get install -y ./next.deb")
    assert raised(gateway) == {}
    follow(gateway, "Restoring")
    assert raised(gateway) == before
    publish(gateway, "f1", -20)
    wait_retained(gateway, "alerts/kitchen/f1/too_warm", f"*cleared*{before['f1']}*")
