"""`weir check` and `weir schema`, and the configurations that ship with Weir."""

import json
import os
import re
import subprocess
from pathlib import Path

import jsonschema
import pytest
import yaml

ROOT = Path(__file__).parents[2]
# A `tests.yaml` is checked with the file that includes it.
EXAMPLES = [file for file in (ROOT / "examples").rglob("*.yaml") if file.name != "tests.yaml"]
SHIPPED = [ROOT / "config/weir.yaml", *sorted(EXAMPLES)]

FREEZERS = """
brokers: {local: "mqtt://me:hunter2@127.0.0.1:1"}
sources:
  freezers: {topic: ["site/{room}/{device}", "site/cellar/{device}"], time: ts}
pipelines:
  warm:
    from: freezers
    delay: 1500ms
    steps:
      - aggregate: {window: {size: 10m, every: 10s}, fields: {t: avg(temp)}}
      - alert: {when: t > -15, for: 5m}
    to: alerts/{device}
"""


def weir(*arguments):
    command = [os.environ["WEIR"], *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)


@pytest.fixture
def check(tmp_path):
    def run(text, *options):
        (tmp_path / "weir.yaml").write_text(text)
        return weir("check", "-c", tmp_path / "weir.yaml", *options)

    return run


@pytest.fixture(scope="module")
def schema():
    printed = json.loads(weir("schema").stdout)
    jsonschema.Draft7Validator.check_schema(printed)
    return jsonschema.Draft7Validator(printed)


def test_the_plan_is_printed_without_secrets(check):
    run = check(FREEZERS)
    assert (run.returncode, run.stderr) == (0, "")
    for line in [
        "subscribe  site/+/+ (QoS 1)",
        "decodes    ",
        "key        room, device",
        "clock      device time, delay 1s500ms, idle 5s",
        "warning when t > -15 for 5m",
        "to         alerts/{device} (QoS 1)",
    ]:
        assert line in run.stdout
    assert "hunter2" not in run.stdout


def test_the_plan_as_json(check):
    run = check(FREEZERS, "--json")
    plan = json.loads(run.stdout)
    assert plan["valid"]
    assert plan["brokers"][0]["subscriptions"] == [{"filter": "site/+/+", "qos": 1}]
    assert plan["pipelines"][0]["delay"] == 1.5
    assert [step["step"] for step in plan["pipelines"][0]["steps"]] == ["aggregate", "alert"]
    assert "hunter2" not in run.stdout


def test_errors_exit_with_2(check, tmp_path):
    broken = FREEZERS.replace("delay", "dealy")
    run = check(broken)
    assert (run.returncode, run.stdout) == (2, "")
    assert "weir.yaml:8:5: error: unknown key `dealy`" in run.stderr

    run = check(broken, "--json")
    report = json.loads(run.stdout)
    assert (run.returncode, report["valid"]) == (2, False)
    assert [(each["line"], each["column"]) for each in report["diagnostics"]] == [(8, 5)]

    assert weir("check", "-c", tmp_path / "absent.yaml").returncode == 2


@pytest.mark.parametrize("file", SHIPPED, ids=lambda file: file.name)
def test_shipped_files_pass_without_a_warning(file, schema):
    run = weir("check", "-c", file)
    if Path(os.environ["WEIR"]).name == "run-weir" and "needs the library" in run.stderr:
        pytest.skip("a sysroot has no libcurl")
    if "ONNX Runtime is not installed" in run.stderr:  # ./dev test onnx runs this one.
        assert run.stderr.count("error:") == 1
    else:
        assert (run.returncode, run.stderr) == (0, "")
    schema.validate(yaml.safe_load(file.read_text()))


def test_the_example_in_comments_passes(check, schema):
    commented = SHIPPED[0].read_text().split("\n#\n# sources:")[1].split("\nstate:")[0]
    text = "sources:" + re.sub(r"(?m)^# ?", "", commented)
    run = check(text)
    assert (run.returncode, run.stderr) == (0, "")
    schema.validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("sources", "source"),
        ("time:", "tmie:"),
        ("every", "evry"),
        ("for:", "four:"),
        ("5m", "soon"),
        ("alerts/{device}", "{qos: 1}"),
        ("alerts/{device}", "{table: t, keep: soon}"),
        ("    from: freezers\n", ""),
    ],
)
def test_the_schema_refuses_mistakes(schema, right, wrong):
    assert schema.is_valid(yaml.safe_load(FREEZERS))
    assert not schema.is_valid(yaml.safe_load(FREEZERS.replace(right, wrong)))
