"""Sources whose topic starts with `$share/GROUP/`."""

import pytest
from harness import wait_for
from test_check import weir as run_weir

COPIES = """
sources:
  all: {topic: "$share/g/in/{device}"}
  one: {topic: "$share/g/in/f1"}
pipelines:
  copy: {from: all, to: "out/NAME/{device}"}
"""


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_each_message_goes_to_one_daemon_of_the_group(broker, client, make_weir, version):
    for name in "ab":
        make_weir(COPIES.replace("NAME", name), main={"url": broker.url, "version": version})
    for n in range(20):
        client.publish("in/f1", {"n": n})

    def taken_by(name):
        return [message.json["n"] for message in client.distinct(f"out/{name}/f1")]

    wait_for(lambda: len(taken_by("a") + taken_by("b")) >= 20, "the copies")
    assert sorted(taken_by("a") + taken_by("b")) == list(range(20))
    assert taken_by("a") and taken_by("b")


@pytest.mark.parametrize(
    ("topics", "more", "message"),
    [
        ("$share/g", "", "$share/GROUP/FILTER"),
        ("$share/g/", "", "$share/GROUP/FILTER"),
        ("$share//in", "", "$share/GROUP/FILTER"),
        ("$share/+/in", "", "$share/GROUP/FILTER"),
        ("$share/g/in/+, in/a", "", "overlap"),
        ("$share/g/in/+, $share/h/in/a", "", "overlap"),
        ("$share/g/in/x/y, in/+/c, in/b/+", "", "overlap"),
        ("$share/g/in/+", "brokers: {b: {command_topic: in/commands}}", "overlap"),
        ("$share/g/in/+", "failover: {topic: pair}", "does not go with `failover`"),
        ("$share/g/#", "", "would feed `p` again"),
    ],
)
def test_what_would_count_a_message_wrongly_is_refused(tmp_path, topics, more, message):
    (tmp_path / "weir.yaml").write_text(
        f"sources: {{s: {{topic: [{topics}]}}}}\npipelines: {{p: {{from: s, to: out}}}}\n{more}"
    )
    checked = run_weir("check", "-c", tmp_path / "weir.yaml")
    assert checked.returncode == 2
    assert message in checked.stderr
