"""The recipes for contacts and for a heartbeat, and `weir notify test`, against stand-ins."""

import json
from contextlib import closing

import pytest
from harness import reserve_port, wait_for
from mail_server import MailServer
from operating import ask, named
from services import SECRETS, Services, recipe
from system_libraries import needs_system_libraries
from test_check import weir as run_weir

pytestmark = needs_system_libraries

WRONG = SECRETS | dict.fromkeys(["SLACK_TOKEN", "TELEGRAM_CHAT", "PAGERDUTY_KEY"], "s3cret-wrong")


@pytest.fixture
def services(make_receiver):
    services, receiver = Services(), make_receiver()
    receiver.answer, services.port = services.answer, receiver.port
    return services


def test_each_service_hears_a_raise_and_its_clear_once_its_key_is_right(
    make_weir, broker, client, services
):
    weir = make_weir(recipe("contacts.yaml", services.port, WRONG), main=broker)
    topic = 'case/"<!channel>&'
    client.publish(topic, {"temp": 12})
    for name in ("slack", "telegram", "pagerduty"):
        weir.wait_log(f"{name}.*the server answered")
    weir.configure(recipe("contacts.yaml", services.port, SECRETS))
    ask(weir, "reload")
    wait_for(lambda: all(services.told.values()), "the raise")
    client.publish(topic, {"temp": 4})
    wait_for(lambda: all(len(each) >= 2 for each in services.told.values()), "the clear")
    weir.stop()

    told, raised = services.told, 'Critical: too_warm "<!channel>&: 12.0 °C'
    assert told["telegram"] == told["teams"] == [text for _, text in told["ntfy"]]
    assert told["telegram"][0] == raised
    assert told["telegram"][1].startswith("Cleared")
    assert told["slack"][0] == raised.replace("<!channel>&", "&lt;!channel&gt;&amp;")
    assert [priority for priority, _ in told["ntfy"]] == [5, 2]
    incident = 'store-17/everybody/{"alert":"too_warm"}'
    assert told["pagerduty"] == [("trigger", incident), ("resolve", incident)]
    assert "s3cret" not in weir.all_logs
    assert not any(b"s3cret" in content for content in weir.state_files().values())


def test_an_alarm_that_is_over_before_its_message_still_pages(make_weir, broker, client, services):
    text = recipe("contacts.yaml", services.port, SECRETS).replace("wait: 10ms", "wait: 200ms")
    make_weir(text, main=broker)
    client.publish("case/f1", '{"temp": 12}{"temp": 4}')
    wait_for(lambda: services.told["pagerduty"], "the page")
    ((action, incident),) = services.told["pagerduty"]
    assert action == "trigger"
    assert incident != 'store-17/everybody/{"alert":"too_warm"}'


@pytest.mark.slow  # The first record of `$health` takes 10 seconds.
def test_a_heartbeat_that_the_service_does_not_know_is_a_problem(make_weir, broker, make_receiver):
    receiver = make_receiver()
    receiver.answer = lambda _: (200, {}, "OK (not found)")
    weir = make_weir(recipe("heartbeat.yaml", receiver.port, {}), main=broker)
    weir.wait_log("not with what `success` asks for")
    assert "$webhook/heartbeat" in json.dumps(ask(weir, "status")["problems"])
    receiver.answer = lambda _: (200, {}, "OK")
    wait_for(
        lambda: named(ask(weir, "status")["brokers"], "$webhook/heartbeat")["delivered"], "a call"
    )
    assert receiver.requests[-1].body == b"alarms raised: 0"


def test_a_contact_is_tried_and_the_answer_printed(make_weir, broker, services):
    weir = make_weir(recipe("contacts.yaml", services.port, SECRETS), False, main=broker)
    for name, told in services.told.items():
        tried = run_weir("notify", "test", name, "-c", weir.file)
        assert (tried.returncode, len(told)) == (0, 1), tried.stdout + tried.stderr
        assert f"/{name}: the server answered 20" in tried.stdout
    assert "Nothing is wrong" in services.told["slack"][0]

    weir.configure(recipe("contacts.yaml", services.port, WRONG))
    tried = run_weir("notify", "test", "slack", "-c", weir.file)
    assert tried.returncode == 1
    assert tried.stdout.startswith("failed")
    assert "invalid_auth" in tried.stdout
    unknown = run_weir("notify", "test", "slak", "-c", weir.file)
    assert (unknown.returncode, "has ntfy, slack" in unknown.stderr) == (2, True)
    assert run_weir("notify", "test", "-c", weir.file).returncode == 2


def test_an_output_that_has_no_answer_is_only_said_to_have_sent(tmp_path):
    (tmp_path / "weir.yaml").write_text(
        f"""
        sources: {{cases: {{topic: "in/{{device}}"}}}}
        pipelines: {{warm: {{from: cases, steps: [alert: {{when: temp > 8}}]}}}}
        contacts: {{log: {{file: {tmp_path / "told.txt"}}}}}
        notify: {{all: {{to: [log]}}}}
        """
    )
    tried = run_weir("notify", "test", "log", "-c", tmp_path / "weir.yaml")
    assert tried.stdout.split() == ["sent", "$file.contact/log"]


def test_every_output_is_tried_beside_a_running_daemon(make_weir, broker, client):
    with closing(MailServer()) as server, reserve_port() as closed:
        mail = {"to": "a@example.com", "from": "b@example.com", "server": server.url, "tls": False}
        dead = f"http://127.0.0.1:{closed.getsockname()[1]}/s3cret"
        outputs = [{"webhook": dead}, "out/pager", {"email": mail}]
        weir = make_weir(
            f"""
            sources: {{cases: {{topic: "in/{{device}}"}}}}
            pipelines: {{warm: {{from: cases, steps: [alert: {{when: temp > 8}}]}}}}
            contacts: {{on_call: {json.dumps(outputs)}}}
            notify: {{all: {{to: [on_call]}}}}
            """,
            main=broker,
        )
        tried = run_weir("notify", "test", "on_call", "-c", weir.file, "--json")
        results = json.loads(tried.stdout)["outputs"]
        assert (tried.returncode, [each["sent"] for each in results]) == (1, [False, True, True])
        assert results[2]["answer"] == "the server answered 250 queued as 17"
        assert "s3cret" not in tried.stdout
        (message,) = client.expect("out/pager")
        assert server.mails[0].parsed["Subject"] == message["title"]
        assert server.mails[0].text == message["text"] + "\n"
