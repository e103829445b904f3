"""The output `webhook` against nginx and ntfy."""

import contextlib
import json
import urllib.request

import pytest
from harness import PATIENCE, ROOT, wait_for
from operating import ask, named
from servers import Nginx, Ntfy
from services import recipe
from test_check import weir as run_weir
from test_webhook import hook_status, hooked


@pytest.fixture
def receiver(make_receiver):
    return make_receiver()


@pytest.fixture
def nginx(tmp_path, receiver, certificates):
    with contextlib.closing(Nginx(tmp_path / "nginx")) as server:
        server.start(receiver.port, certificates)
        yield server


@pytest.fixture
def ntfy(tmp_path):
    with contextlib.closing(Ntfy(tmp_path / "ntfy")) as server:
        server.start()
        yield server


def through(nginx, certificates, own):
    trusted = {"url": nginx.url, "ca_file": certificates.authority}
    return hooked(**trusted, **({"cert_file": own.cert, "key_file": own.key} if own else {}))


@pytest.mark.parametrize("wrong", ["stranger", None])
def test_a_wrong_client_certificate_loses_nothing(
    make_weir, broker, client, nginx, receiver, certificates, wrong
):
    weir = make_weir(through(nginx, certificates, wrong and certificates.stranger), main=broker)
    for device in "ab":
        client.publish(f"in/{device}", device)
    wait_for(lambda: nginx.statuses().count(400) >= 4, "several refusals")
    assert "400" in json.dumps(ask(weir, "status")["problems"])

    weir.configure(through(nginx, certificates, certificates.client))
    ask(weir, "reload")
    assert sorted(receiver.expect(2)) == [b"a", b"b"]
    assert hook_status(weir)["refused"] == 0


def test_a_body_that_is_too_large_blocks_no_other(
    make_weir, broker, client, nginx, receiver, certificates
):
    make_weir(through(nginx, certificates, certificates.client), main=broker)
    client.publish("in/a", "x" * 2000)
    client.publish("in/b", "small")
    assert receiver.expect(1) == [b"small"]
    assert 413 in nginx.statuses()


def test_messages_wait_while_the_server_behind_is_down(
    make_weir, broker, client, nginx, receiver, certificates
):
    receiver.stop()
    weir = make_weir(through(nginx, certificates, certificates.client), main=broker)
    for word in ("one", "two"):
        client.publish("in/a", word)
    wait_for(lambda: 502 in nginx.statuses(), "a bad gateway")
    weir.restart("kill")
    receiver.start()
    assert receiver.expect(2) == [b"one", b"two"]


def pushed(ntfy, topic):
    request = urllib.request.Request(
        f"{ntfy.url}/{topic}/json?poll=1", headers={"Authorization": f"Bearer {ntfy.TOKEN}"}
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(request, timeout=PATIENCE) as answer:
        return [json.loads(line) for line in answer]


def test_the_example_reaches_ntfy_once_its_token_is_right(
    make_weir, broker, client, ntfy, tmp_path
):
    token = tmp_path / "token"
    token.write_text("tk_" + "b" * 29)
    example = (ROOT / "examples/ntfy.yaml").read_text().split("\ntests:")[0]
    public = "${NTFY_URL:-https://ntfy.sh}"
    assert public in example
    own = json.dumps({"url": ntfy.url, "token_file": str(token)})
    weir = make_weir(example.replace(public, own).replace("for: 5m, ", ""), False, main=broker)
    weir.start(env={"NTFY_TOPIC": "cold"})
    for temp in (-10, -19):
        client.publish("site/Küche/f1/telemetry", {"temp": temp})
    weir.wait_log("401")

    token.write_text(ntfy.TOKEN)
    wait_for(lambda: hook_delivered(weir) == 2, "both notices")
    assert [
        (each["title"], each["message"], each["priority"]) for each in pushed(ntfy, "cold")
    ] == [
        ("f1 in Küche is too warm", "-10.0 °C", 5),
        ("f1 in Küche is cold again", "-19.0 °C", 2),
    ]


def test_the_contact_reaches_ntfy(make_weir, broker, client, ntfy, tmp_path):
    token = tmp_path / "token"
    token.write_text("tk_" + "b" * 29)
    text = recipe("contacts.yaml", ntfy.port, {"NTFY_URL": ntfy.url, "NTFY_TOPIC": "cold"})
    text = text.replace("      members:", f"      token_file: {token}\n      members:", 1)
    weir = make_weir(text.replace("ntfy, slack, telegram, teams, pagerduty", "ntfy"), main=broker)
    refused = run_weir("notify", "test", "ntfy", "-c", weir.file)
    assert (refused.returncode, "unauthorized" in refused.stdout) == (1, True)
    token.write_text(ntfy.TOKEN)
    assert run_weir("notify", "test", "ntfy", "-c", weir.file).returncode == 0

    client.publish("case/Küche", {"temp": 12})
    wait_for(lambda: len(pushed(ntfy, "cold")) == 2, "the raise")
    client.publish("case/Küche", {"temp": 4})
    wait_for(lambda: len(pushed(ntfy, "cold")) == 3, "the clear")
    trial, raised, cleared = pushed(ntfy, "cold")
    assert "Nothing is wrong" in trial["message"]
    assert (raised["message"], raised["priority"]) == ("Critical: too_warm Küche: 12.0 °C", 5)
    assert (cleared["message"].startswith("Cleared"), cleared["priority"]) == (True, 2)
    assert "too_warm" in raised["title"]


def hook_delivered(weir):
    return named(ask(weir, "status")["brokers"], "$webhook/phone")["delivered"]
