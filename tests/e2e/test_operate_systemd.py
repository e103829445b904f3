"""What the daemon tells systemd, heard on sockets of the test's own."""

import os
import re
import signal
import socket
import subprocess
import time

import pytest
from harness import PATIENCE, program
from operating import ask, run
from pipelines import FREEZERS, check_round_trip
from test_plugins import built


@pytest.fixture(params=["path", "abstract"])
def supervisor(request, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        listener.settimeout(PATIENCE)
        listener.bind(str(tmp_path / "notify") if request.param == "path" else "")
        yield listener


def hear(supervisor, pattern):
    for _ in range(300):
        if re.match(pattern, message := supervisor.recv(4096).decode()):
            return message
    raise AssertionError(f"never heard {pattern}")


def test_the_life_of_a_service(make_broker, make_weir, supervisor):
    broker = make_broker(start=False)
    weir = make_weir(FREEZERS, start=False, main=broker)
    address = os.fsdecode(supervisor.getsockname()).replace("\0", "@")
    weir.start(ready=False, env={"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "600000"})
    change = "READY|RELOADING|STOPPING"
    assert hear(supervisor, change) == "READY=1"
    assert ask(weir, "status")["ready"] is False
    for _ in range(3):
        assert hear(supervisor, "WATCHDOG") == "WATCHDOG=1"
    broker.start()
    hear(supervisor, "STATUS=.*broker main is connected")

    run(weir, "reload", "--dry-run")
    for text in (FREEZERS, "pipelines: wrong"):
        weir.configure(text)
        weir.process.send_signal(signal.SIGHUP)
        assert re.fullmatch(r"RELOADING=1\nMONOTONIC_USEC=\d+", hear(supervisor, change))
        assert hear(supervisor, change) == "READY=1"
    weir.process.terminate()
    assert hear(supervisor, change) == "STOPPING=1"
    assert weir.wait() == 0


@pytest.mark.parametrize("is_journal", [True, False])
def test_the_journal_gets_priorities_and_no_times(broker, make_weir, is_journal):
    weir = make_weir(FREEZERS, start=False, main=broker)
    ours, theirs = socket.socketpair()
    ours.settimeout(PATIENCE)
    info = os.fstat((theirs if is_journal else ours).fileno())
    words = [program(), "run", "-c", weir.file, "--state-dir", weir.state]
    settings = os.environ | {"JOURNAL_STREAM": f"{info.st_dev}:{info.st_ino}"}
    with ours, ours.makefile() as log, subprocess.Popen(words, stderr=theirs, env=settings) as own:
        theirs.close()
        try:
            ready = next(line for line in log if "ready" in line)
            weir.configure("pipelines: wrong")
            own.send_signal(signal.SIGHUP)
            errors = [log.readline()]
            while "refused" not in errors[-1] and errors[-1]:
                errors.append(log.readline())
        finally:
            own.kill()
    assert re.fullmatch("<6>ready\n" if is_journal else r"\d{4}-\S+ info: ready\n", ready)
    assert len(errors) > 2 and all(line.startswith("<3>") == is_journal for line in errors)


def test_with_no_supervisor_a_stuck_daemon_ends_itself(broker, client, make_weir):
    text = FREEZERS.replace("total(1)", '"total(slow(1, ifnull(wait, 0)))"') + "plugins: slow.so"
    weir = make_weir(text, start=False, main=broker)
    weir.file.with_name("slow.so").write_bytes(built("slow.so"))
    weir.start(env={"WATCHDOG_USEC": "1500000"})
    weir.process.send_signal(signal.SIGSTOP)
    time.sleep(2.5)  # Being frozen is not being stuck.
    weir.process.send_signal(signal.SIGCONT)
    check_round_trip(client)
    client.publish("in/f1", {"temp": -20, "wait": 60_000})
    weir.wait_log("the pipelines stand still")
    assert weir.wait() == 1


def test_a_supervisor_can_check_the_configuration_and_the_daemon(broker, make_weir):
    def code_of(*words):
        command = [program(), *words, "--state-dir", weir.state]
        return subprocess.run(command, capture_output=True, timeout=PATIENCE).returncode

    weir = make_weir(FREEZERS, main=broker)
    assert code_of("run", "-c", weir.file, "--check") == 0
    assert code_of("status", "--running") == 0
    weir.stop()
    assert (code_of("status", "--running"), code_of("status")) == (1, 0)
    weir.configure(FREEZERS + "tables: {limits: {file: lost.csv, key: device}}")
    assert code_of("run", "-c", weir.file, "--check") == 2
