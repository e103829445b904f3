"""The inputs `http` and `poll`, and how the daemon runs inputs, on loopback."""

import base64
import json
import resource
import socket
import ssl
import time
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPSConnection

import pytest
from harness import PATIENCE, build_folder, reserve_port, wait_for
from operating import ask, lines_of, named, run
from pairing import Pair
from system_libraries import needs_system_libraries
from test_check import weir as run_weir

pytestmark = needs_system_libraries

TOKEN = "t0ken-0f-the-loggers"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
FORM = {"Content-Type": "application/x-www-form-urlencoded"}


@pytest.fixture
def port():
    with reserve_port() as reservation:
        yield reservation.getsockname()[1]


def listening(port, more="", sources="", **options):
    options = {"listen": f"127.0.0.1:{port}", "path": "in/{device}"} | options
    return f"""
sources:
  loggers: {{http: {json.dumps(options)}}}
  {sources}
pipelines:
  echo: {{from: loggers, steps: [set: {{n: total(1)}}], to: "out/{{device}}"}}
{more}
"""


def post(to, body="1", path="/in/a", headers=None, method="POST"):
    """`to` is a port, or a connection to keep."""
    if isinstance(to, int):
        with closing(HTTPConnection("127.0.0.1", to, PATIENCE)) as connection:
            return post(connection, body, path, headers, method)
    to.request(method, path, body, headers or {})
    answer = to.getresponse()
    answer.read()
    return answer


def link(weir, name="$http/loggers"):
    return named(ask(weir, "status")["brokers"], name)


def problems(weir):
    return {each["code"]: each["message"] for each in ask(weir, "status")["problems"]}


def is_closed(connection):
    with suppress(ConnectionResetError):
        return connection.recv(1) == b""
    return True


@pytest.mark.threads
def test_what_got_204_survives_a_kill_and_a_repeated_key_counts_once(
    make_weir, broker, client, port
):
    weir = make_weir(listening(port), main=broker)

    def send(number, path="/in/a"):
        assert post(port, str(number), path, {"Idempotency-Key": f"k{number}"}).status == 204

    for number, how in enumerate(["kill", "stop", "kill"]):
        send(number)
        weir.restart(how)
        for earlier in range(number + 1):
            send(earlier)
    send(0, "/in/b")  # Another device may choose the same key.
    send(3)
    assert [(each["value"], each["n"]) for each in client.expect("out/a", 4)] == [
        (number, number + 1) for number in range(4)
    ]
    client.expect("out/b")
    recorded = lines_of(run(weir, "record", "--since", "1h").stdout)
    assert [each["topic"][-1] for each in recorded] == list("aaaba")
    assert recorded[0]["topic"] == "$http/loggers/in/a"


def test_bodies_and_forms_become_fields(make_weir, broker, client, port):
    make_weir(listening(port), main=broker)
    parts = '--part\r\nContent-Disposition: form-data; name="temp"\r\n\r\n4.5\r\n--part--\r\n'
    sent = [
        ('{"temp": 1, "note": "a=b"}', FORM, {"temp": 1, "note": "a=b"}),
        ("temp=-2.5&id=007&unit=%B0C", FORM, {"temp": -2.5, "id": "007", "unit": "°C"}),
        ("say=%22a+b%22&say=true", FORM, {"say": ['"a b"', True]}),
        (parts, {"Content-Type": "multipart/form-data; boundary=part"}, {"temp": 4.5}),
        (iter([b'{"temp"', b": 5}"]), {}, {"temp": 5}),
    ]
    for body, headers, _ in sent:
        assert post(port, body, "/in/van%203/?ignored", headers, "PUT").status == 204
    for got, (*_, fields) in zip(client.expect("out/van 3", len(sent)), sent, strict=True):
        assert got.items() >= fields.items()


def test_wrong_requests_are_refused_and_the_token_stays_secret(
    make_weir, broker, client, port, tmp_path
):
    token = tmp_path / "token"
    token.write_text(TOKEN + "\n")
    weir = make_weir(listening(port, "limits: {payload: 1KiB}", token_file=str(token)), main=broker)
    for status, request in [
        (401, {"headers": {}}),
        (401, {"headers": {"Authorization": f"Bearer {TOKEN[:-1]}"}}),
        (401, {"headers": {"Authorization": f"Bearer {TOKEN * 2}"}}),
        (401, {"headers": {"Authorization": "Basic !"}}),
        (404, {"path": f"/{TOKEN}"}),
        (404, {"path": "/in/a%2Fb"}),
        (404, {"path": "/in/a%00"}),
        (404, {"path": "/in/%FF"}),
        (405, {"method": "GET"}),
        (400, {"body": ""}),
        (400, {"headers": BEARER | {"Content-Type": "multipart/form-data"}}),
        (413, {"body": "1" * 1025}),
        (413, {"body": "1" * 4_000_000}),
        (413, {"body": iter([b"1" * 600] * 3)}),
        (415, {"headers": BEARER | {"Content-Encoding": "gzip"}}),
        (431, {"headers": BEARER | {"Cookie": "x" * 40_000}}),
    ]:
        assert post(port, **({"headers": BEARER} | request)).status == status, request.keys()
    basic = base64.b64encode(f"anybody:{TOKEN}".encode()).decode()
    assert post(port, "7", headers={"Authorization": f"Basic {basic}"}).status == 204
    assert [(each["value"], each["n"]) for each in client.expect("out/a")] == [(7, 1)]

    token.with_name("new").write_text("renewed")
    token.with_name("new").rename(token)
    wait_for(lambda: post(port, "", headers=BEARER).status == 401, "the old token to be refused")
    assert post(port, headers={"Authorization": "Bearer renewed"}).status == 204
    weir.stop()
    assert "answered 401 to 127.0.0.1" in weir.log
    assert TOKEN not in weir.log
    assert not any(TOKEN.encode() in each for each in weir.state_files().values())


def test_slow_and_idle_clients_keep_nobody_out(make_weir, broker, port):
    weir = make_weir(listening(port, timeout="1s"), main=broker)
    for start in (
        b"POST /in/a HTTP/1.1\r\nX: ",
        b"POST /in/a HTTP/1.1\r\nContent-Length: 9999\r\n\r\n",
    ):
        with socket.create_connection(("127.0.0.1", port)) as slow, pytest.raises(ConnectionError):
            slow.sendall(start)
            for _ in range(PATIENCE * 20):
                slow.sendall(b"1")
                time.sleep(0.05)
    assert link(weir)["received"] == 0

    weir.configure(listening(port, timeout="5m", max_connections=2))
    run(weir, "reload")
    idle = [socket.create_connection(("127.0.0.1", port), PATIENCE) for _ in range(30)]
    assert post(port).status == 204
    assert all(is_closed(each) for each in idle[:28])
    for each in idle:
        each.close()


def test_senders_are_told_to_wait_while_weir_is_behind(make_weir, broker, client, port):
    more = f"plugins: {build_folder()}/tests/slow.so\nstate: {{journal: 64KiB}}"
    text = listening(port, more).replace("total(1)", '"total(slow(value, 50))"')
    weir = make_weir(text, main=broker)
    taken = 0
    while (answer := post(port, json.dumps({"value": 1, "pad": "x" * 2000}))).status == 204:
        taken += 1
        assert taken < 2000
    assert (answer.status, answer.headers["Retry-After"]) == (503, "1")
    assert client.expect("out/a", taken)[-1]["n"] == taken
    assert post(port).status == 204
    assert (link(weir)["received"], link(weir)["turned_away"]) == (taken + 1, 1)


def test_tls(make_weir, broker, client, port, certificates):
    pair = certificates.server
    make_weir(listening(port, cert_file=pair.cert, key_file=pair.key), main=broker)
    context = ssl.create_default_context(cafile=certificates.authority)
    with closing(HTTPSConnection("localhost", port, timeout=PATIENCE, context=context)) as secure:
        assert post(secure, json.dumps({"long": "x" * 50_000})).status == 204
    assert len(client.expect("out/a")[0]["long"]) == 50_000


@pytest.mark.threads
def test_a_reload_keeps_a_listener_and_sources_share_one(make_weir, broker, client, port):
    weir = make_weir(listening(port), main=broker)
    with closing(HTTPConnection("127.0.0.1", port, PATIENCE)) as kept:
        assert post(kept, path="/in/door").status == 204
        doors = f"doors: {{http: {{listen: {port}, path: in/door}}}}"
        weir.configure(listening(port, "  door: {from: doors, to: out/doors}", doors))
        run(weir, "reload")
        assert post(kept, "2", "/in/door").status == 204
    assert client.expect("out/doors")[0]["value"] == 2
    assert weir.log.count("input $http/loggers: is up") == 1

    weir.configure(listening(port, path="moved/{device}"))
    run(weir, "reload")
    assert [post(port, path=path).status for path in ("/in/a", "/moved/a")] == [404, 204]
    assert (link(weir)["connected"], link(weir)["received"]) == (True, 1)


def test_a_source_that_is_away_from_a_shared_port_answers_503(
    make_weir, broker, client, port, tmp_path
):
    token = tmp_path / "token"
    token.write_text(TOKEN)
    doors = f"doors: {{http: {{listen: {port}, path: in/door, token_file: {token}}}}}"
    both = listening(port, "  door: {from: doors, to: out/doors}", doors)
    weir = make_weir(both, main=broker)

    def status():
        return post(port, "2", "/in/door", BEARER).status

    token.unlink()
    weir.wait_log("doors: is down")
    assert (status(), post(port).status) == (503, 204)
    token.write_text(TOKEN)
    wait_for(lambda: status() == 204, "the token to be read")
    for text, wanted in (listening(port), 503), (both, 204):
        weir.configure(text)
        run(weir, "reload")
        assert (status(), post(port).status) == (wanted, 204)
    assert len(client.expect("out/doors", 2)) == 2


def test_clients_cannot_use_up_the_open_files(make_weir, broker, port):
    weir = make_weir(listening(port, timeout="5m", max_connections=10_000), main=broker)
    resource.prlimit(weir.process.pid, resource.RLIMIT_NOFILE, (200, 200))
    idle = [socket.create_connection(("127.0.0.1", port), PATIENCE) for _ in range(250)]
    assert post(port).status == 204
    assert all(is_closed(each) for each in idle[:150])
    weir.wait_log("the limit on open files")
    for each in idle:
        each.close()


def test_inputs_and_brokers_keep_their_topics_apart(make_weir, broker, client, port):
    sources = 'all: {topic: "#", exclude: "out/#"}\n  forged: {topic: "$http/#"}'
    weir = make_weir(
        listening(port, "  rest: {from: [all, forged], to: out/rest}", sources), main=broker
    )
    client.publish("$http/loggers/in/a", 666)
    client.expect("out/rest")
    assert post(port).status == 204
    assert [(each["value"], each["n"]) for each in client.expect("out/a")] == [(1, 1)]
    counts = {each["name"]: each["messages"] for each in ask(weir, "status")["sources"]}
    assert counts == {"loggers": 1, "all": 0, "forged": 1}


def test_a_port_that_is_taken_is_a_problem_until_it_is_free(make_weir, broker, port):
    with socket.create_server(("127.0.0.1", port)):
        weir = make_weir(listening(port), main=broker)
        weir.wait_log("input .* is down")
        assert "in use" in problems(weir)["input_down"]
    weir.wait_log("input .* is up")
    assert post(port).status == 204
    assert "input_down" not in problems(weir)


def test_silence_counts_without_a_broker_but_not_while_weir_is_away(make_weir, make_broker, port):
    text = listening(port, "  quiet: {from: loggers, steps: [alert: {missing: 3s}], to: out/quiet}")
    weir = make_weir(text, start=False, main=make_broker(start=False))
    weir.start(ready=False)
    weir.wait_log("is up")
    assert post(port).status == 204
    weir.kill()
    time.sleep(2)
    started = time.monotonic()
    weir.start(ready=False)
    weir.wait_log("cannot connect")
    wait_for(lambda: "no_data" in run(weir, "alerts", "--json").stdout, "the alarm")
    assert time.monotonic() - started > 2
    assert "no_data" in run(weir, "why", "quiet", "a", "--json").stdout


@pytest.mark.threads
def test_only_the_active_node_accepts_and_a_takeover_keeps_what_got_204(
    make_weir, broker, client, port
):
    pair = Pair(broker, make_weir, listening(port), "3s")
    active, standby = pair.start()
    active.wait_log("input .* is up")
    assert "input $http" not in standby.log
    for number in range(10):
        assert post(port, str(number), headers={"Idempotency-Key": str(number)}).status == 204
    active.kill()
    standby.wait_log("input .* is up")
    assert post(port, "9", headers={"Idempotency-Key": "9"}).status == 204
    assert post(port, "10").status == 204
    assert [each["value"] for each in client.expect("out/a", 11)] == list(range(11))


def test_poll_brings_answers_and_a_failure_is_a_problem(make_weir, broker, client, make_receiver):
    server = make_receiver()
    server.answer = lambda _: (200, {}, '{"wind": 3}')
    options = {"url": server.url, "every": "50ms", "headers": {"X-Key": TOKEN}}
    weir = make_weir(
        f"""
        sources: {{weather: {{poll: {json.dumps(options)}}}}}
        pipelines: {{echo: {{from: weather, to: out/weather}}}}
        limits: {{payload: 1KiB}}
        """,
        main=broker,
    )
    assert [each["wind"] for each in client.expect("out/weather", 2)[:2]] == [3, 3]
    assert server.requests[0].line.startswith("GET ")
    assert server.requests[0].headers["X-Key"] == TOKEN
    for answer, cause in [((500, {}, "9"), "answered 500"), ((200, {}, "9" * 1025), "larger")]:
        server.answer = lambda _, answer=answer: answer
        weir.wait_log(cause)
        assert cause in problems(weir)["input_down"]
    server.answer = lambda _: (200, {}, '{"wind": 4}')
    wait_for(lambda: client.expect("out/weather")[-1].get("wind") == 4, "the next answer")
    assert {each.get("wind") for each in client.expect("out/weather")} == {3, 4}
    shown = weir.log + run(weir, "status", "--json").stdout
    weir.stop()
    for secret in "s3cret", TOKEN:
        assert secret not in shown
        assert not any(secret.encode() in each for each in weir.state_files().values())


@pytest.mark.parametrize(
    ("source", "line", "complaint"),
    [
        ("http:\n  path: a\n  listen: 0.0.0.0:1", 5, "needs `token_file`"),
        ("http:\n  listen: gateway", 4, "must be an IP address and a port"),
        ("http:\n  listen: 1\n  timeout: soon", 5, "must be a duration"),
        ("http:\n  listen: 1\n  token: s3cret", 5, "has no option `token`"),
        ("http:\n  listen: 1\n  path: a{b}", 3, "must be plain text"),
        ("http: {}", 3, "needs `listen`"),
        ("http: 1\ntopic: a", 4, "`topic` does not go with `http`"),
        ("http: 1\nformat: sparkplug", 4, "cannot be `sparkplug`"),
        ("poll:\n  url: http://127.0.0.1/s3cret\n  every: 1ms", 5, "`every` must be"),
        ("pol: {url: 'http://127.0.0.1/s3cret'}", 3, "unknown key `pol`"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, source, line, complaint):
    file = tmp_path / "weir.yaml"
    file.write_text("sources:\n  s:\n    " + source.replace("\n", "\n    "))
    checked = run_weir("check", "-c", file)
    assert checked.returncode == 2
    assert f"weir.yaml:{line}:" in checked.stderr
    assert complaint in checked.stderr
    assert "s3cret" not in checked.stderr
