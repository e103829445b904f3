"""`discovery: true`, read back from a real broker by the rules of Home Assistant's manual."""

import json
import re

import pytest
from harness import wait_for
from jinja2.sandbox import SandboxedEnvironment
from test_check import weir as run_weir

CONFIG_TOPIC = r"homeassistant/(sensor|binary_sensor)/([a-zA-Z0-9_-]+)/config"
ODD = "a\"') }} {{ 7 * 7 }} \\ é"

ROOMS = """
sources:
  rooms: {topic: "in/{room}"}
pipelines:
  readings:
    from: rooms
    to: {topic: out/readings, payload: "{room}", discovery: true}
  hot:
    from: rooms
    steps: [alert: {when: temp > 30}]
    to: {topic: "out/{severity}", discovery: true}
"""


def entities(client):
    """Each entity's state, by its device's name and its own."""
    latest = {topic: messages[-1].payload for topic, messages in dict(client.by_topic).items()}
    shown = {}
    for topic, payload in latest.items():
        if not topic.endswith("/config") or not payload:
            continue
        component, object_id = re.fullmatch(CONFIG_TOPIC, topic).groups()
        config = json.loads(payload)
        assert config["unique_id"] == object_id
        assert config["device"]["identifiers"]
        assert config["origin"]["name"]
        template = SandboxedEnvironment().from_string(config["value_template"])
        message = latest.get(config["state_topic"])
        state = template.render(value_json=json.loads(message)) if message else "None"
        if component == "binary_sensor":
            assert config["device_class"] == "problem"
            state = {config["payload_on"]: "on", config["payload_off"]: "off"}.get(state)
        if latest.get(config["availability_topic"]) != b"online":
            state = "unavailable"
        shown[config["device"]["name"], config["name"]] = state
    return shown


def test_results_and_alerts_appear_with_availability(make_weir, broker, client, make_client):
    weir = make_weir(ROOMS, main=broker)
    client.publish("in/Küche 1", {"temp": 21.5, "mode": "eco", ODD: 3})
    client.publish("in/küche_1", {"temp": 35})
    wait_for(lambda: len(client.distinct("out/readings")) == 2, "both readings")
    home = make_client(broker, "homeassistant/#", "weir/status")
    expected = {
        ("Küche 1", "temp"): "21.5",
        ("Küche 1", "mode"): "eco",
        ("Küche 1", ODD): "3.0",
        ("Küche 1", "hot"): "off",
        ("küche_1", "temp"): "35.0",
        ("küche_1", "hot"): "on",
    }
    wait_for(lambda: entities(home) == expected, "all entities")

    weir.kill()
    wait_for(lambda: set(entities(home).values()) == {"unavailable"}, "the will")
    weir.configure(ROOMS.replace('"out/{severity}", discovery: true', "out/alerts"))
    weir.start()
    client.publish("in/küche_1", {"temp": "unavailable"})
    expected = {name: state for name, state in expected.items() if name[1] != "hot"}
    expected["küche_1", "temp"] = "None"
    wait_for(lambda: entities(home) == expected, "the alerts to be withdrawn")


@pytest.mark.parametrize(
    ("output", "message"),
    [
        ("{table: 1st}", "must be a letter"),
        ("{table: a_live}", "cannot end in `_live`"),
        ("{table: a, topic: b}", "does not go with `table`"),
        ("{topic: b, keep: 1d}", "needs `table`"),
        ("{topic: b, units: {a: K}}", "needs `discovery: true`"),
        ("{topic: b, discovery: true, units: K}", "must be a map of fields to units"),
        ("{topic: b, discovery: true, units: {a: K}}", "names `a`, which the results lack"),
        ("{qos: 1}", "needs `topic`"),
        ("{topic: b, discovery: true}", "another pipeline's alerts"),
        ("{topic: b, discovery: true, discovery_prefix: in}", "would feed `all` again"),
    ],
)
def test_mistakes_in_an_output_are_named(tmp_path, output, message):
    text = ROOMS.replace("in/{room}", "in/{room...}") + f"  all: {{from: hot, to: {output}}}\n"
    (tmp_path / "weir.yaml").write_text(text)
    checked = run_weir("check", "-c", tmp_path / "weir.yaml")
    assert checked.returncode == 2
    assert message in checked.stderr
