"""Brokers that give a client less than it asks for."""

import pytest
from harness import wait_for
from operating import ask
from pipelines import FREEZERS, check_round_trip, wait_status
from scripted_broker import ScriptedBroker


def problems(weir):
    """Messages by code."""
    status = ask(weir, "status")
    return {problem["code"]: problem["message"] for problem in status["problems"]}


@pytest.mark.parametrize("version", ["5", "3.1.1"])
@pytest.mark.parametrize(
    "limits",
    [["retain_available false"], ["max_qos 0"], ["retain_available false", "max_qos 0"]],
    ids=" and ".join,
)
def test_the_will_is_as_strong_as_the_broker_allows(
    make_broker, make_client, make_weir, limits, version
):
    broker = make_broker(front=["allow_anonymous true", *limits])
    client = make_client(broker)
    url = f"mqtt://127.0.0.1:{broker.front_port}"
    weir = make_weir(FREEZERS, main={"url": url, "version": version, "status_topic": "out/status"})
    check_round_trip(client)
    assert ("subscription_qos" in problems(weir)) == ("max_qos 0" in limits)
    weir.kill()
    wait_status(client, "out/status", "offline")
    if "retain_available false" not in limits:
        wait_status(make_client(broker), "out/status", "offline")


def test_a_broker_that_hangs_up_while_it_starts_gets_the_full_will(make_weir):
    with ScriptedBroker(hang_ups=2) as broker:
        make_weir(FREEZERS, main={"url": broker.url, "version": "3.1.1", "status_topic": "status"})
        assert broker.wills[2] != (1, True)
        assert broker.wills[-1] == (1, True)


@pytest.mark.parametrize("weir_is", ["running", "stopped"])
@pytest.mark.parametrize("sessions", ["kept", "lost"])
def test_a_lost_session_is_a_problem(broker, make_client, make_weir, sessions, weir_is):
    weir = make_weir(FREEZERS, main=broker)
    assert problems(weir) == {}
    if weir_is == "stopped":
        weir.stop()
    broker.stop()
    if sessions == "lost":
        broker.saved_sessions.unlink()
    broker.start()
    if weir_is == "stopped":
        weir.start()
    weir.wait_log("connected to", 1 if weir_is == "stopped" else 2)
    wait_for(lambda: "broker_down" not in problems(weir), "the subscriptions")
    assert ("session_lost" in problems(weir)) == (sessions == "lost")
    assert ("has lost Weir's session" in weir.log) == (sessions == "lost")


def test_a_session_that_never_began_is_not_lost(make_broker, make_weir):
    broker = make_broker(start=False)
    weir = make_weir(FREEZERS, start=False, main=broker)
    weir.start(ready=False)
    weir.wait_log("cannot connect")
    weir.stop()
    broker.start()
    weir.start()
    assert problems(weir) == {}


def test_a_shorter_session_expiry_is_a_problem_where_weir_reads(make_weir):
    with ScriptedBroker(session_expiry=3600) as read, ScriptedBroker(session_expiry=0) as other:
        weir = make_weir(FREEZERS, main={"url": read.url}, other={"url": other.url})
        wait_for(lambda: "broker_down" not in problems(weir), "both brokers")
        assert list(problems(weir)) == ["session_expiry"]
        assert "only 1h" in problems(weir)["session_expiry"]
        assert weir.log.count("session expiry") == 1


def test_qos_0_is_no_problem_if_it_was_asked_for(broker, make_weir):
    text = FREEZERS.replace("topic: in/{device}", "topic: in/{device}\n    qos: 0")
    assert problems(make_weir(text, main=broker)) == {}
