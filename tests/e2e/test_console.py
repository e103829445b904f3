"""The console's guards and its metrics. tests/browser has its pages."""

import json
import os
import re
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest
from console import Console
from harness import PATIENCE, wait_for
from operating import ask

WARM = """
sources:
  freezers: {topic: "in/{device}"}
pipelines:
  warm:
    from: freezers
    steps:
      - alert: {when: temp > -15, for: 1m, message: "{device}: it's {temp} # $${device}"}
    to: out/{device}
  echo: {from: freezers, to: "echo/{device}"}
"""
PROMTOOL = Path(__file__).resolve().parents[2] / "tools/promtool"
ROUTES = Path(__file__).resolve().parents[2] / "daemon/tools/console"
# Every other route must refuse the token that can only look.
LOOKING = {"session", "status", "plan", "alerts", "history", "keys", "devices", "state", "told"}
LOOKING |= {"trends", "why", "stored", "series", "report", "tunable", "tune", "table", "changes"}
SECRET = "a-secret-that-must-stay-in"


@pytest.fixture
def weir(make_weir, broker):
    return make_weir(WARM, main={"url": broker.url, "username": "me", "password": SECRET})


@pytest.fixture
def console(weir):
    with Console(weir, "--hosts", "Gateway.test", env={"HIDDEN": SECRET}) as running:
        yield running


def capture_of(*messages):
    lines = ({"tst": 1767225600 + at, "topic": t, "payload": p} for at, t, p in messages)
    return "".join(json.dumps(line) + "\n" for line in lines)


def test_only_the_token_opens_it_and_only_from_its_own_pages(console):
    def status(path, body=None, **headers):
        return console.request(path, body, **headers).status

    for path in ("/", "/app.js", "/metrics", "/api/status", "/?token=wrong", "/nothing"):
        assert status(path, Authorization="") == 401
    assert status("/api/ack", {"alert": "warm"}, Authorization=f"Bearer {'0' * 32}") == 401
    assert status(f"/api/status?token={console.token}", Authorization="") == 401
    assert status("/healthz", Authorization="") == 200

    page = console.request(f"/?token={console.token}", Authorization="")
    assert "default-src 'none'" in page.getheader("Content-Security-Policy")
    cookie = page.getheader("Set-Cookie").split(";")[0]
    assert console.token not in cookie
    assert status("/app.js", Authorization="", Cookie=f"other=1; {cookie}") == 200
    assert status("/api/status", Authorization="", Cookie=cookie) == 401

    for host in ("localhost:1", "[::1]:8780", "gateway.test"):
        assert status("/api/status", Host=host, Origin=f"http://{host}") == 200
    for host in ("other.test", "localhost.other.test", "127.0.0.1.other.test:80", ""):
        assert status("/api/status", Host=host) == 403
    for origin in ("http://other.test", "http://127.0.0.1:1", "null"):
        assert status("/api/check", {"yaml": ""}, Origin=origin) == 403
    for name in ("reload", "forget", "serve", "snapshot"):
        assert status(f"/api/{name}", {"pipeline": "warm"}) == 405
    assert status("/../../state.db") == 404


def test_requests_have_limits(console):
    assert console.request("/api/check", {"yaml": "#" * (8 << 20)}).status == 413
    assert console.request("/api/ack", {"why": "x" * 10_000}).status == 413
    for header in ({"Content_Encoding": "gzip"}, {"Content_Type": "text/plain"}):
        assert console.request("/api/check", {"yaml": ""}, **header).status == 415
    with socket.create_connection(("127.0.0.1", console.port), PATIENCE) as connection:
        answer = b""
        with suppress(ConnectionError):
            connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n" + b"A: b\r\n" * 4000)
            connection.sendall(b"\r\n")
            answer = connection.recv(100)
        assert answer == b""
    assert console.request("/healthz").status == 200


def test_a_simulation_has_limits(weir):
    step = "aggregate: {window: {size: 2h, every: 100ms}, fields: {top: max(temp)}}\n#"
    endless = WARM.replace("alert:", step)
    trial = {
        "yaml": endless,
        "capture": capture_of(*((0, f"in/{n}", {"temp": 1}) for n in range(1000))),
        "run_on": "7d",
    }
    with Console(weir, "--time-limit", "300ms") as console:
        assert "longer than 300ms" in console.request("/api/simulate", trial).text
        assert console.request("/healthz").status == 200
    if not os.environ.get("WEIR_SANITIZER"):
        with Console(weir, "--memory-limit", "64") as console:
            hungry = {"yaml": "x-list: [" + "1," * 1_000_000 + "1]"}
            assert "more than 64 MiB" in console.request("/api/check", hungry).text


def test_prometheus_accepts_the_metrics(console, weir, client):
    client.publish("in/a", "{broken")
    wait_for(lambda: ask(weir, "status")["messages"] == 1, "the message")
    metrics = console.request("/metrics").text
    subprocess.run([PROMTOOL, "check", "metrics"], input=metrics, text=True, check=True)
    assert 'weir_source_drops_total{source="freezers",reason="unreadable"} 1\n' in metrics
    assert 'weir_broker_connected{broker="main"} 1\n' in metrics
    weir.stop()
    wait_for(lambda: console.request("/healthz").status == 503, "the console to notice")
    assert console.request("/metrics").text.endswith("weir_up 0\n")


def test_questions_do_not_queue_up_behind_a_frozen_daemon(console, weir):
    paths = ["/api/status", "/api/alerts", "/api/plan", "/api/devices"]
    weir.process.send_signal(signal.SIGSTOP)
    try:
        with ThreadPoolExecutor(len(paths)) as pool:
            answers = list(pool.map(console.request, paths))
    finally:
        weir.process.send_signal(signal.SIGCONT)
    assert {answer.status for answer in answers} == {503}
    assert sum("has not answered within" in answer.text for answer in answers) == 1
    wait_for(lambda: console.request("/healthz").status == 200, "the console to notice")


def test_a_token_in_a_file_lasts_and_stays_out_of_logs(weir, tmp_path):
    file = tmp_path / "token"
    tokens = set()
    for _ in range(2):
        with Console(weir, "--token-file", file) as console:
            console.token = file.read_text().strip()
            tokens.add(console.token)
            assert console.token not in console.log
            assert console.request("/metrics").status == 200
    assert len(tokens) == 1
    assert file.stat().st_mode & 0o077 == 0


def test_the_second_token_can_only_look(console):
    console.wait_log("can only look")
    token = console.look_token
    assert f"?token={token}  (can only look)" in console.log and token != console.token

    def ask_with_it(name, body=None):
        return console.request(f"/api/{name}", body, Authorization=f"Bearer {token}")

    sources = "".join(file.read_text() for file in ROUTES.glob("*_routes.cpp"))
    routes = set(re.findall(r'\.name = "(\w+)", \.needs', sources))
    assert {"ack", "shelve", "set", "draft"} <= routes - LOOKING
    for name in routes:
        for body in (None, {}):
            assert (ask_with_it(name, body).status != 403) == (name in LOOKING), name
    assert json.loads(ask_with_it("session").text)["may_act"] is False
    for name in ("session", "status", "plan", "alerts", "history", "devices"):
        answer = ask_with_it(name)
        assert answer.status == 200
        for hidden in (SECRET, console.token, '"configuration"', '"payload"'):
            assert hidden not in answer.text
    assert ask_with_it("trends", {"keys": []}).status == 200
