"""Policies in a running daemon: crashes, reloads, failing contacts, and looking inside."""

import json
from contextlib import closing

from harness import wait_for
from operating import alarms, ask, run
from pairing import Pair
from system_libraries import needs_system_libraries


def site(contacts="{store: out/store, boss: out/boss}", to="store", wait="1s", limit=8):
    return f"""
sources:
  cases: {{topic: "in/{{device}}"}}
pipelines:
  warm:
    from: cases
    steps: [alert: {{when: value > {limit}}}]
contacts: {contacts}
notify:
  cold: {{to: {to}, group: {{wait: {wait}, every: 0}}}}
"""


def policy(weir):
    (only,) = ask(weir, "notify")["policies"]
    return only


def devices(message, part):
    return [notice["device"] for notice in message[part]]


def test_crashes_and_reloads_lose_no_message_and_repeat_none(make_weir, broker, client):
    to = "[store, {contact: boss, after: 1h}]"
    weir = make_weir(site(to=to, wait="1h"), main=broker)
    client.publish("in/a", 9)
    client.publish("in/b", 9)
    wait_for(lambda: len(alarms(weir)) == 2, "the alarms")
    waiting = policy(weir)["waiting"]
    assert [(row["what"], row["contact"], row["alarms"]) for row in waiting] == [
        ("news", "store", 2),
        ("escalation", "boss", 2),
    ]
    assert "escalation" in run(weir, "notify").stdout

    weir.restart("kill")
    assert [row["alarms"] for row in policy(weir)["waiting"]] == [2, 2]
    weir.configure(site(to=to))
    run(weir, "reload")
    client.expect("out/store")
    weir.restart("kill")
    (alert,) = ask(weir, "why", "warm", "a")["alerts"]
    assert "store was told at" in alert["told"][0]
    assert "boss is next at" in alert["told"][1]

    client.publish("in/a", 1)
    wait_for(lambda: policy(weir)["raised"] == 1, "the clear")
    weir.restart("kill")
    first, second = client.expect("out/store", 2)
    assert (devices(first, "new"), devices(first, "cleared")) == (["a", "b"], [])
    assert (devices(second, "new"), devices(second, "cleared")) == ([], ["a"])
    assert policy(weir)["messages"] == 2
    assert client.received("out/boss") == []

    weir.configure(site(contacts="{shop: out/store}", to="shop"))
    page = run(weir, "reload", "--dry-run").stdout
    assert "- contact store" in page
    assert "A renamed contact starts afresh" in page


def test_a_takeover_goes_on_from_what_each_contact_knows(make_weir, broker, client):
    with closing(Pair(broker, make_weir, site(), "2s")) as pair:
        active, standby = pair.start()
        client.publish("in/a", 9)
        client.expect("out/store")
        wait_for(lambda: policy(standby)["messages"] == 1, "the standby to follow")
        client.publish("in/b", 9)
        active.kill()
        client.expect("out/store", 2)
        client.publish("in/a", 1)
        messages = client.expect("out/store", 3)
        assert [(devices(each, "new"), devices(each, "cleared")) for each in messages] == [
            (["a"], []),
            (["b"], []),
            ([], ["a"]),
        ]


def test_a_message_with_no_valid_topic_tells_nobody_and_waits(make_weir, broker, client):
    weir = make_weir(site(contacts='{store: "{substr(title, 0, 0)}"}', wait="0"), main=broker)
    client.publish("in/a", 9)
    weir.wait_log("bad_topic")
    weir.restart("kill")
    assert policy(weir)["messages"] == 0
    assert [(row["what"], row["alarms"]) for row in policy(weir)["waiting"]] == [("news", 1)]
    history = ask(weir, "alerts", "--history", "--since", "1h")["history"]
    assert "notified" not in [each["event"] for each in history]


def test_a_comparison_shows_the_messages_that_an_edit_changes(make_weir, broker, client, tmp_path):
    weir = make_weir(site(wait="0"), main=broker)
    client.publish("in/a", 9)
    client.publish("in/b", 20)
    client.expect("out/store", 2)
    run(weir, "snapshot")
    edited = tmp_path / "edited.yaml"
    edited.write_text(site(wait="0", to="[store, boss]", limit=10))
    words = ["replay", "-c", str(edited), "--journal", "--compare"]
    messages = ask(weir, *words)["messages"]
    assert (messages["added"], messages["spared"], messages["same"]) == (2, 2, 0)
    assert messages["changes"][0]["title"] == "Warning: warm a"
    assert "Messages: 2 added, 2 spared" in run(weir, *words).stdout


@needs_system_libraries
def test_news_for_a_failing_contact_is_gathered_and_its_secret_is_kept(
    make_weir, broker, client, make_receiver
):
    receiver = make_receiver()
    receiver.answer = lambda _: (503, {})
    hook = json.dumps({"url": receiver.url, "headers": {"X-Key": "hush-hush"}})
    weir = make_weir(site(contacts=f"{{store: [{{webhook: {hook}}}]}}", wait="0"), main=broker)
    client.publish("in/a", 9)
    wait_for(lambda: policy(weir)["contacts"][0]["failing"], "the contact to fail")
    client.publish("in/b", 9)
    client.publish("in/c", 9)
    wait_for(lambda: policy(weir)["raised"] == 3, "the alarms")
    (row,) = policy(weir)["waiting"]
    assert (row["alarms"], row["obstacle"]) == (2, "failing")

    receiver.answer = lambda _: (200, {})
    wait_for(lambda: b'"new_count":2' in receiver.requests[-1].body, "the gathered news")
    assert policy(weir)["messages"] == 2
    run(weir, "snapshot")
    assert "hush-hush" not in weir.log + json.dumps(ask(weir, "status"))
    assert not any(b"hush-hush" in content for content in weir.state_files().values())
