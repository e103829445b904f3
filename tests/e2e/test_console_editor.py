"""The editor's server side, and the key `amend` that its files use. tests/browser has its page."""

import json
import subprocess
from contextlib import ExitStack

import pytest
from console import Console
from harness import program, reserve_port, wait_for
from operating import alarms, ask, run

SECRET = "a-secret-that-must-stay-in"
WARM = """
include: pipelines.d/*.yaml
sources:
  freezers: {topic: "in/{device}"}
pipelines:
  warm:
    from: freezers
    steps:
      - alert: {when: temp > -15, message: "{device}: it's {temp} # $${device}"}
    to: out/{device}
  echo: {from: freezers, to: "echo/{device}"}
"""
SITE = f"""
include: pipelines.d/*.yaml
sources:
  freezers: {{topic: "in/{{device}}", format: csv, columns: [temp]}}
  pushed: {{http: {{listen: "127.0.0.1:INPUT_PORT", path: "{{device}}"}}}}
tables:
  limits: {{key: device, file: limits.csv, columns: {{high: {{type: number, editable: true}}}}}}
schedules:
  nights: {{timezone: UTC, times: "22:00-06:00"}}
contacts:
  pager: {{webhook: {{url: "RECEIVER/{SECRET}"}}, payload: "{SECRET} {{title}}"}}
  desk: desk/news
notify:
  all: {{group: {{wait: 1m}}, to: [pager, {{contact: desk, except: nights}}]}}
pipelines:
  warm:
    from: freezers
    steps:
      - lookup: limits
      - alert: {{when: temp > limits.high}}
    to: ["out/{{device}}", {{file: {SECRET}.jsonl}}]
  fan:
    from: pushed
    steps:
      - switch: {{on_when: temp > 30, off_when: temp < 25}}
    to: fan/{{device}}
"""


class Editor:
    def __init__(self, weir, console):
        self.weir, self.console = weir, console

    def draft(self, *edits):
        text = self.console.api("draft", {})["yaml"]
        for old, new in edits:
            assert old in text
            text = text.replace(old, new)
        return text

    def check(self, yaml):
        return self.console.api("check", {"yaml": yaml})

    def problem(self, yaml):
        verdict = self.check(yaml)
        assert not verdict["valid"]
        first = next(each for each in verdict["diagnostics"] if each["level"] == "error")
        return f"{first['message']}; {first['help']}"

    def simulate(self, yaml, **more):
        return self.console.api("simulate", {"yaml": yaml, **more})

    def use(self, yaml):
        """Drops the draft's file in, and requires that the daemon then runs just that draft."""
        folder = self.weir.file.parent / "pipelines.d"
        folder.mkdir(exist_ok=True)
        (folder / f"zz-{len(list(folder.iterdir()))}.yaml").write_text(self.check(yaml)["file"])
        done = run(self.weir, "reload")
        assert self.check(yaml)["changes"] == []
        return done


@pytest.fixture
def open_editor(make_weir, broker):
    with ExitStack() as stack:

        def open_on(text, **files):
            login = {"url": broker.url, "username": "me", "password": SECRET}
            weir = make_weir(text, start=False, main=login)
            for name, content in files.items():
                (weir.file.parent / f"{name}.csv").write_text(content)
            weir.start()
            return Editor(weir, stack.enter_context(Console(weir, env={"HIDDEN": SECRET})))

        yield open_on


def capture_of(*messages):
    lines = ({"tst": 1767225600 + at, "topic": t, "payload": p} for at, t, p in messages)
    return "".join(json.dumps(line) + "\n" for line in lines)


def send(client, weir, *messages):
    expected = ask(weir, "status")["messages"] + len(messages)
    for topic, payload in messages:
        client.publish(topic, json.dumps(payload))
    wait_for(lambda: ask(weir, "status")["messages"] == expected, "the messages")


def test_files_from_drafts_add_change_and_remove(open_editor, client):
    editor = open_editor(WARM)
    send(client, editor.weir, ("in/a", {"temp": -18}))
    said = editor.use(editor.draft(("temp > -15", "temp > -19"))).stderr
    assert "`steps` of `warm` has no effect, as " in said
    wait_for(lambda: "a" in alarms(editor.weir), "the alarm")

    editor.use(editor.draft(("temp > -19", "temp > -10"), ("  echo:", "  copy:")))
    wait_for(lambda: alarms(editor.weir)["a"]["state"] == "cleared", "the clear")
    editor.use(editor.draft(("  copy:", "  echo:"), ("    to: out/{device}\n", "    ttl: 1h\n")))
    pipelines = editor.console.api("plan")["pipelines"]
    assert [(p["name"], len(p["to"])) for p in pipelines] == [("warm", 0), ("echo", 1)]

    (editor.weir.file.parent / "pipelines.d/a.yaml").write_text("amend: {pipelines: {copy: null}}")
    assert "no earlier file has `copy`" in run(editor.weir, "reload", code=2).stderr


@pytest.mark.parametrize(
    "amendment",
    [
        "contacts: {pager: pager/duty}",
        "contacts: {pager: null}",
        "pipelines: {copy: {to: out}}",
        "pipelines: {copy: null}",
    ],
)
def test_the_warning_at_what_is_amended_quotes_no_secret(tmp_path, amendment):
    hook = f'{{webhook: {{members: {{routing_key: {SECRET}}}, url: "http://127.0.0.1/"}}}}'
    (tmp_path / "later.yaml").write_text(f"amend: {{{amendment}}}")
    (tmp_path / "weir.yaml").write_text(
        "include: later.yaml\nsources: {all: {topic: in}}\n"
        f"contacts:\n  pager: {hook}\npipelines:\n  copy: {{from: all, to: {hook}}}\n"
    )
    command = [program(), "check", "-c", tmp_path / "weir.yaml"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "has no effect" in done.stderr
    assert SECRET not in done.stderr


def test_every_section_can_be_edited_and_no_secret_shows(open_editor, make_receiver):
    receiver = make_receiver()
    with reserve_port() as reservation:
        site = SITE.replace("INPUT_PORT", str(reservation.getsockname()[1]))
        site = site.replace("RECEIVER", receiver.url)
        editor = open_editor(site, limits="device,high\na,-15\n")
    draft = editor.draft(
        ("wait: 1m", "wait: 2m"),
        ("desk/news", "desk/alarms"),
        ("22:00-06:00", "01:00-06:00"),
        ("temp > 30", "temp > 28"),
        ("columns: [temp]", "columns: [volts, temp]"),
        ("editable: true", "editable: true\n        max: 0"),
        ("limits.high", "limits.high + 1"),
        ("broker: $inputs", "broker: $inputs\n    max_ahead: 2m\n    time: ts"),
    )
    capture = capture_of((0, "in/a", "3,-5"), (1, "$http/pushed/b", {"temp": 29}))
    result = editor.simulate(draft, capture=capture, run_on="1h")
    topics = {out["topic"] for step in result["steps"] for out in step["outputs"]}
    assert {"out/a", "fan/b", "desk/alarms"} < topics
    until = result["until"]
    tested = editor.console.api("test", {"yaml": draft, "capture": capture, "until": until})["yaml"]
    verdict = editor.check(tested)
    assert [test["differences"] for test in verdict["tests"]] == [[]]
    assert SECRET not in json.dumps([result, tested, verdict, editor.console.api("heard", {})])
    assert (editor.weir.file.parent / f"{SECRET}.jsonl").read_text() == ""
    assert receiver.requests == []

    for edit, said in [
        (("- out/{device}", "- other/{device}"), "hidden settings"),
        (("webhook: (hidden)", "topic: pager"), "hidden settings"),
        (("$http/pushed", "$http/pulled"), "reads an input"),
        (("limits.csv", "other.csv"), "`file` cannot be used in the editor"),
        (("desk: desk/news", "desk: {webhook: (hidden)}"), "cannot be used in the editor"),
        (("sources:", "sources:\n  new: {http: {path: /}}"), "unknown key `http`"),
    ]:
        assert said in editor.problem(editor.draft(edit))

    editor.use(tested)
    subprocess.run([program(), "test", "-c", editor.weir.file], check=True)
    outputs = [out["topic"] for out in editor.console.api("plan")["pipelines"][0]["to"]]
    assert outputs == ["out/{device}", "$file/warm"]


def test_the_editor_reaches_nothing_outside(open_editor, tmp_path):
    editor = open_editor(WARM)
    path = tmp_path / "more.yaml"
    path.write_text(f"{SECRET}: 1\n")
    pipeline = "sources: {s: {topic: a}}\npipelines: {p: {from: s, %s}}"
    for yaml in [
        f"include: {path}",
        f"x-a: &a {{include: {path}}}\n<<: *a",
        f"plugins: [{tmp_path}]",
        f"models: {{m: {path}}}",
        f"brokers: {{b: {{password_file: {path}}}}}",
        f"tables: {{t: {{key: k, file: {path}}}}}",
        f"tables: {{t: {{key: k, sqlite: {path}, query: select 1}}}}",
        pipeline % f"to: [{{file: {{path: {path}}}}}]",
        pipeline % f"rejects: {{webhook: {{url: 'http://127.0.0.1:{editor.console.port}'}}}}",
    ]:
        assert "cannot be used in the editor" in editor.problem(yaml), yaml
        assert editor.console.request("/api/simulate", {"yaml": yaml}).status == 422
    for yaml, said in [
        (pipeline % "to: '${HIDDEN}'", "HIDDEN is not set"),
        (pipeline % "to: {topic: b, retian: true}", "did you mean `retain`?"),
        (f"sources: {{s: {{topic: a, time: t, timezone: {path}}}}}", "zone"),
    ]:
        assert said in editor.problem(yaml)
    assert SECRET not in editor.console.request("/api/plan").text + editor.draft()


def test_a_simulation_of_the_journal_is_true(open_editor, client):
    rows = "".join(f"d{number},-15\n" for number in range(1500))
    editor = open_editor(
        """
        sources: {freezers: {topic: "in/{device}"}}
        tables: {limits: {key: device, file: limits.csv}}
        pipelines:
          warm:
            from: freezers
            steps: [lookup: limits, alert: {when: temp > limits.high}]
            to: out/{device}
          peak: {from: freezers, steps: [aggregate: {window: 1h, fields: {c: rms(temp)}}]}
        """,
        limits="device,high\n" + rows,
    )
    send(client, editor.weir, *((f"in/d{number}", {"temp": -5}) for number in range(1348, 1500)))

    def counts(yaml):
        comparison = editor.simulate(yaml)["comparison"]
        return [comparison[each] for each in ("same", "new", "gone")], len(comparison["changes"])

    assert counts(editor.draft()) == ([152, 0, 0], 0)
    assert counts(editor.draft(("temp >", "temp <"))) == ([0, 0, 152], 152)
    assert counts(editor.draft(("rms(", "mean_kinetic_temperature("))) == ([152, 0, 0], 0)
    silent = editor.draft(("when: temp > limits.high", "missing: 1s"))
    wait_for(lambda: editor.simulate(silent)["raised"] == 152, "alarms after the last record")
    assert editor.simulate(silent, topic=" d1499 ")["messages"] == 1
    refusal = editor.console.request("/api/simulate", {"yaml": silent, "topic": "kitchen"})
    assert "has `kitchen` in its topic" in refusal.text


def test_a_simulation_becomes_a_test_that_passes(open_editor, tmp_path):
    editor = open_editor(WARM)
    draft = editor.draft(("temp > -15", "temp > -15\n          for: 1m")) + "tests: [] # None.\n"
    odd = {"temp": -10.5, "it's": ["${X}", None, "\n", {"null": "1"}], "": 0}
    capture = capture_of((0.0004, "in/a", odd), (30, "in/b", "\x01"), (90, "in/a", {"temp": -20}))
    result = editor.simulate(draft, capture=capture)
    assert [step.get("topic") for step in result["steps"]] == ["in/a", "in/b", None, "in/a"]
    assert result["alerts"][0]["message"] == "a: it's -10.5 # $a"

    steps = result["steps"][:3]
    wanted = {"capture": "".join(s.get("capture", "") for s in steps), "until": steps[-1]["at"]}
    tested = editor.console.api("test", {"yaml": draft, "name": "it's warm", **wanted})["yaml"]
    assert "{at: 29s999ms600us, topic: 'in/b'" in tested
    assert "{at: 1m, topic: 'out/a', payload: {state: 'raised'" in tested
    (tmp_path / "tested.yaml").write_text(tested)
    subprocess.run([program(), "test", "-c", tmp_path / "tested.yaml"], check=True)


def test_what_was_heard_is_described(open_editor, client):
    editor = open_editor('sources: {all: {topic: "tele/#"}, keyed: {topic: "in/{x}", by: id}}')
    plugs = [(f"tele/plug{number}/SENSOR", {"power": 10 * number}) for number in range(1, 4)]
    send(client, editor.weir, *plugs, ("in/a", {"id": "f1", "door": "open"}))
    family, source = editor.console.api("heard", {})["groups"]
    assert family["pattern"] == f"tele/{{{family['key'][0]}}}/SENSOR"
    assert [(f["name"], f["least"], f["greatest"]) for f in family["fields"]] == [("power", 10, 30)]
    assert (source["name"], source["key"]) == ("keyed", ["id"])
    assert source["fields"][0]["examples"] == ["open"]
