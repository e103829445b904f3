"""Follows docs/learning/tutorial.md in one shell, as its reader does.

It saves each file, types each command, and compares what is printed and what reaches the phone.
Only the broker's port, the phone's service and the time zone are replaced.
"""

import contextlib
import os
import re
import signal
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest
from harness import PATIENCE, ROOT, program, reserve_port, wait_for
from system_libraries import needs_system_libraries

PAGE = (ROOT / "docs/learning/tutorial.md").read_text()
BLOCK = re.compile(r"^(?P<lead>[^\n]*)\n\n```(?P<language>\w+)\n(?P<text>.*?)^```$", re.M | re.S)

# These only look. A reader types them after Weir has caught up, so the test may try them again.
LOOKING = ("tail ", "weir alerts ", "weir query ", "weir why ")


def generalised(text):
    """Without the times, ids and user name that differ between readers."""
    text = re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z", "TIME", text)
    text = re.sub(r"\b[0-9a-f]{16}\b", "ID", text)
    return re.sub(r"  by \S+$", "  by USER", text, flags=re.M)


def agrees(shown, printed):
    """A line of `...` on the page stands for any lines."""
    lines = generalised(shown).splitlines()
    pattern = "".join(r"(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in lines)
    return re.fullmatch(pattern, generalised(printed)) is not None


class Terminal:
    """One bash, which keeps its folder and its background jobs from command to command."""

    def __init__(self, home):
        self.screen = home / "screen"
        self.prompt = home / "prompt"
        commands = home / "bin"
        commands.mkdir()
        (commands / "weir").symlink_to(program())
        self.bash = subprocess.Popen(
            ["bash"],
            cwd=home,
            env=os.environ | {"HOME": home, "PATH": f"{commands}:{os.environ['PATH']}:/usr/sbin"},
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # Only bash's own news of its jobs.
            text=True,
            start_new_session=True,
        )

    @property
    def folder(self):
        return Path(f"/proc/{self.bash.pid}/cwd").resolve()

    def type(self, command):
        """Gives what the command printed."""
        self.prompt.unlink(missing_ok=True)
        self.bash.stdin.write(f"{{ {command}\n}} </dev/null &>{self.screen}; : >{self.prompt}\n")
        self.bash.stdin.flush()
        wait_for(self.prompt.exists, f"the end of `{command}`")
        return self.screen.read_text()

    def close(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.bash.pid, signal.SIGKILL)
        self.bash.communicate()


@pytest.fixture
def terminal(tmp_path):
    terminal = Terminal(tmp_path)
    yield terminal
    terminal.close()
    for log in tmp_path.glob("shop/*.log"):
        print(f"--- {log.name} ---", log.read_text(), sep="\n")


@pytest.fixture
def phone(make_receiver):
    phone = make_receiver()
    phone.answer = lambda _: (200, {})
    return phone


@pytest.fixture
def page(phone):
    """With every address on loopback, and in a zone where midnight is half a day away."""
    zone = f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"
    with reserve_port() as reservation:
        page = PAGE.replace("1884", str(reservation.getsockname()[1]))
        page = page.replace("https://ntfy.sh", f"http://127.0.0.1:{phone.port}")
        yield page.replace("Europe/Berlin", zone)


def shown_on(phone):
    """A request that is repeated after the crash has the same key, and counts once."""
    bodies = {each.headers["Idempotency-Key"]: each.body for each in list(phone.requests)}
    return [body.decode() for body in bodies.values()]


def type_commands(terminal, block):
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
        deadline = time.monotonic() + PATIENCE
        while not agrees(shown, printed := terminal.type(command)):
            may_retry = command.startswith(LOOKING) and time.monotonic() < deadline
            assert may_retry, f"$ {command}\n{printed}--- but the page shows ---\n{shown}"
            time.sleep(0.1)
        if command.startswith("kill "):
            # A reader is never quick enough to meet a process that is still ending.
            terminal.type("wait " + " ".join(re.findall(r"%\w+", command)))


@needs_system_libraries
def test_the_tutorial_does_what_it_says(terminal, phone, page):
    messages = []
    build, *blocks = BLOCK.finditer(page)
    assert build["text"].startswith("./dev build")
    assert len(blocks) + 1 == page.count("\n```\n")
    for block in blocks:
        if block["language"] == "console":
            type_commands(terminal, block["text"])
        elif block["lead"] == "Your phone shows:":
            messages.append(block["text"].rstrip())
            wait_for(lambda: len(shown_on(phone)) >= len(messages), messages[-1])
            assert shown_on(phone) == messages
        else:
            name = re.fullmatch(r"`(\S+)`:", block["lead"])[1]
            (terminal.folder / name).write_text(block["text"])

    assert len(messages) == 3
    assert shown_on(phone) == messages
    report = (terminal.folder / "report.html").read_text()
    for words in ["f1 is at -9 °C", "Ice cream is at -16 °C", "owner", "trying it out", "down"]:
        assert words in report
    log = (terminal.folder / "weir.log").read_text()
    assert log.endswith("stopped, with the state saved\n")
    assert not re.search("Sanitizer|runtime error", log)


@pytest.mark.parametrize(
    ("shown", "printed", "expected"),
    [
        ("a\n...\nd\n", "a\nb\nc\nd\n", True),
        ("at 2027-01-12T09:00:00Z\n", "at 2026-12-31T05:23:10.758Z\n", True),
        ("a\n...\nd\n", "a\nb\n", False),
        ("raised\n", "cleared\n", False),
        ("", "Error: Connection refused\n", False),
    ],
)
def test_only_what_differs_between_readers_is_excused(shown, printed, expected):
    assert agrees(shown, printed) == expected
