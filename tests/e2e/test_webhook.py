"""The output `webhook`, against servers on loopback."""

import json
import ssl
import threading

import pytest
from harness import PATIENCE, Firehose, wait_for
from operating import ask, named
from system_libraries import needs_system_libraries, plugin_without
from test_check import weir as run_weir

pytestmark = needs_system_libraries


def hooked(**options):
    return f"""
sources:
  words: {{topic: "in/{{device}}"}}
pipelines:
  echo:
    from: words
    to:
      - out/{{device}}
      - {{webhook: {json.dumps(options)}, payload: "{{value}}"}}
"""


def hook_status(weir):
    return named(ask(weir, "status")["brokers"], "$webhook/echo")


@pytest.mark.threads
def test_a_server_that_fails_hangs_and_restarts_gets_everything(
    make_weir, broker, client, make_receiver
):
    receiver = make_receiver()
    weir = make_weir(hooked(url=receiver.url, timeout="25s"), main=broker)
    hose = Firehose(broker)
    sent = 0

    def feed():
        """Returns once all have come back over MQTT."""
        nonlocal sent
        hose.publish([("in/a", number) for number in range(sent, sent + 20)])
        sent += 20
        client.expect("out/a", sent)

    feed()
    receiver.expect(sent)
    receiver.answer = lambda _: (503, {})
    feed()
    weir.wait_log("the server answered 503; its messages wait")
    assert not hook_status(weir)["connected"]

    hanging, release = threading.Event(), threading.Event()

    def hang(_):
        hanging.set()
        release.wait(PATIENCE)
        return 500, {}

    receiver.answer = hang
    assert hanging.wait(PATIENCE)
    requests = len(receiver.requests)
    feed()
    assert len(receiver.requests) == requests  # MQTT went on during that one request.

    receiver.stop()
    release.set()
    weir.restart("kill")
    weir.wait_log("connect to server; its messages wait")
    feed()
    receiver.answer = lambda _: (204, {})
    receiver.start()
    assert receiver.expect(sent) == [str(number).encode() for number in range(sent)]
    keys = {(each.body, each.headers["Idempotency-Key"]) for each in receiver.requests}
    assert keys == {(each.body, f'"{each.headers["Weir-Id"]}"') for each in receiver.accepted}
    weir.stop()
    hose.close()
    assert "s3cret" not in weir.all_logs
    assert not any(b"s3cret" in content for content in weir.state_files().values())


@pytest.mark.parametrize("how", ["reload", "restart"])
def test_each_backlog_stays_with_its_output(make_weir, broker, client, make_receiver, how):
    chat, pager, wrong = make_receiver(), make_receiver(), make_receiver()
    chat.answer = wrong.answer = lambda _: (503, {})

    def configuration(*hooks):
        return f"""
        sources: {{words: {{topic: "in/{{device}}"}}}}
        pipelines: {{echo: {{from: words, to: {json.dumps(["out/{device}", *hooks])}}}}}
        """

    def change_to(*hooks):
        weir.configure(configuration(*hooks))
        if how == "reload":
            ask(weir, "reload")
        else:
            weir.restart("kill")

    to_chat = {"webhook": chat.url, "payload": "chat {value}"}
    to_pager = {"webhook": wrong.url, "payload": "pager {value}", "name": "pager"}
    weir = make_weir(configuration(to_chat, to_pager), main=broker)
    client.publish("in/a", 1)
    client.expect("out/a")
    change_to(to_pager, to_chat)
    client.publish("in/a", 2)
    client.expect("out/a", 2)

    to_pager["webhook"] = pager.url
    change_to(to_pager)
    assert pager.expect(2) == [b"pager 1", b"pager 2"]
    assert hook_status(weir)["queued"] == 2

    chat.answer = lambda _: (204, {})
    change_to(to_chat, to_pager)
    assert chat.expect(2) == [b"chat 1", b"chat 2"]
    assert all(each.body.startswith(b"chat") for each in chat.requests)
    assert all(each.body.startswith(b"pager") for each in pager.requests + wrong.requests)
    weir.stop()
    assert "s3cret" not in weir.all_logs
    assert not any(b"s3cret" in content for content in weir.state_files().values())


def test_time_outs_retry_after_redirects_and_refusals(make_weir, broker, client, make_receiver):
    receiver, elsewhere = make_receiver(), make_receiver()
    release = threading.Event()
    script = {
        b"busy": (429, {"Retry-After": "1"}),
        b"moved": (307, {"Location": elsewhere.url}),
    }
    receiver.answer = lambda _: (release.wait(PATIENCE), (500, {}))[1]
    weir = make_weir(hooked(url=receiver.url, timeout="50ms"), main=broker)
    for word in ("slow", "busy", "moved", "wrong", "last"):
        client.publish("in/a", word)
    weir.wait_log("Timeout was reached")
    weir.stop()
    receiver.answer = lambda request: script.pop(
        request.body, (400 if request.body == b"wrong" else 204, {})
    )
    weir.configure(hooked(url=receiver.url, timeout="25s"))
    weir.start()
    assert receiver.expect(4) == [b"slow", b"busy", b"moved", b"last"]
    release.set()
    first, second, *_ = (each.at for each in receiver.requests if each.body == b"busy")
    assert second - first >= 1
    assert elsewhere.requests == []
    for said in ("redirects are not followed", "refused.*answered 400"):
        weir.wait_log(said)


@pytest.mark.parametrize(
    ("success", "bad", "good"),
    [
        ("OK", ["OK (s3cret)"], "OK\n"),
        (
            {"ok": True, "a/b": {"code": 0}},
            ['{"ok": false, "a/b": {"code": 0}, "echo": "s3cret"}', '{"ok": true}'],
            '{"more": 1, "a/b": {"code": 0}, "ok": true}',
        ),
    ],
)
def test_an_error_in_the_body_keeps_the_message(
    make_weir, broker, client, make_receiver, success, bad, good
):
    receiver, answers = make_receiver(), iter(bad)
    receiver.answer = lambda _: (200, {}, next(answers, good))
    weir = make_weir(hooked(url=receiver.url, success=success), main=broker)
    client.publish("in/a", "hello")
    wait_for(lambda: hook_status(weir)["delivered"] == 1, "the delivery")
    assert [each.body for each in receiver.requests] == [b"hello"] * (len(bad) + 1)
    weir.wait_log("answered 200, but not with what `success` asks for")
    assert "s3cret" not in weir.all_logs


def test_members_are_added_to_a_json_body(make_weir, broker, client, make_receiver):
    receiver, members = make_receiver(), {"key": 's3cret"\\', "to": "-17"}
    options = hooked(url=receiver.url, members=members).replace(
        '}"}\npipe', '}", format: text}\npipe'
    )
    weir = make_weir(options, main=broker)
    for body in ("no JSON", " { } ", '{"to": {}}\n'):
        client.publish("in/a", body)
    assert [json.loads(body) for body in receiver.expect(2)] == [members] * 2
    weir.wait_log("refused.*needs a payload that is a JSON object")


def test_only_the_options_decide_the_host_and_the_headers(make_weir, broker, client, make_receiver):
    receiver, elsewhere = make_receiver(), make_receiver()
    headers = {"Content-Type": "text/plain", "Title": "Freezer"}
    options = hooked(url=receiver.url, method="PUT", headers=headers, token_file="token")
    weir = make_weir(options, start=False, main=broker)
    weir.file.with_name("token").write_text("t0ken\r\n")
    weir.start(env={"http_proxy": f"http://127.0.0.1:{elsewhere.port}", "no_proxy": ""})
    body = f"x\r\nX-Added: 1\r\nHost: 127.0.0.1:{elsewhere.port}\r\n\r\nGET / HTTP/1.1\0" * 100
    client.publish(f"in/@127.0.0.1:{elsewhere.port}", body + ".")
    assert receiver.expect(1) == [body.encode() + b"."]
    (request,) = receiver.requests
    assert request.line == "PUT /hook/s3cret HTTP/1.1"
    expected = headers | {"Authorization": "Bearer t0ken", "Host": f"127.0.0.1:{receiver.port}"}
    assert {name: request.headers[name] for name in expected} == expected
    assert "X-Added" not in request.headers
    assert elsewhere.requests == []


def test_tls_is_verified(make_weir, broker, client, make_receiver, certificates):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=certificates.authority)
    tls.load_cert_chain(certificates.server.cert, certificates.server.key)
    tls.verify_mode = ssl.CERT_REQUIRED
    receiver = make_receiver(tls)
    own = {"cert_file": certificates.client.cert, "key_file": certificates.client.key}
    url = f"https://localhost:{receiver.port}/"
    weir = make_weir(hooked(url=url, **own), main=broker)
    client.publish("in/a", "hello")
    weir.wait_log("SSL certificate problem")

    own["ca_file"] = certificates.authority
    weir.configure(hooked(url=url.replace("localhost", "127.0.0.1"), **own))
    ask(weir, "reload")
    weir.wait_log("subject name")
    assert receiver.requests == []

    weir.configure(hooked(url=url, **own))
    ask(weir, "reload")
    assert receiver.expect(1) == [b"hello"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"url": "ftp://127.0.0.1/s3cret"}, "must start with https://"),
        ({"url": "http:///s3cret"}, "names no host"),
        ({"url": "http://{device}/s3cret"}, "is no template"),
        ({"headers": {"A": "s3cret\r\nB: 1"}}, "one line of text"),
        ({"headers": {"Idempotency-Key": "1"}}, "sets the header"),
        ({"timeout": "1h"}, "from 1ms to 25s"),
        ({"success": ["ok"]}, "a map such as {ok: true}"),
    ],
)
def test_wrong_options_are_named(tmp_path, options, message):
    (tmp_path / "weir.yaml").write_text(hooked(**{"url": "http://127.0.0.1/s3cret"} | options))
    checked = run_weir("check", "-c", tmp_path / "weir.yaml")
    assert checked.returncode == 2
    assert message in checked.stderr
    assert "s3cret" not in checked.stderr


def test_without_libcurl_the_rest_runs_and_the_log_says_what_to_install(
    make_weir, broker, client, make_receiver
):
    weir = make_weir("plugins: webhook.so" + hooked(url=make_receiver().url), False, main=broker)
    weir.file.with_name("webhook.so").write_bytes(plugin_without("libcurl.so.4", "webhook.so"))
    checked = run_weir("check", "-c", weir.file)
    assert checked.returncode == 0
    assert "warning: this plugin needs the library" in checked.stderr
    weir.start()
    weir.wait_log("apt install libcurl4`; its messages wait")
    client.publish("in/a", "1")
    client.expect("out/a")
    assert "libcurl4" in json.dumps(ask(weir, "status")["problems"])
