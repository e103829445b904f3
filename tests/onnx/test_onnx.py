"""`predict` on the real ONNX Runtime. `./dev test onnx` runs these, through the script `run`."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from harness import ROOT, program

HOME = Path(os.environ["ONNX_HOME"])
EXAMPLE = ROOT / "examples/trained-model"
# conda-forge's build needs its own, newer, libstdc++.
RUNTIME = {
    "WEIR_ONNX_RUNTIME": str(HOME / "lib/libonnxruntime.so.1"),
    "LD_PRELOAD": str(HOME / "lib/libstdc++.so.6"),
}


def python(*arguments):
    subprocess.run([HOME / "bin/python", *arguments], check=True)


def weir(*arguments, given=""):
    command = [program(), *arguments]
    env = os.environ | RUNTIME
    return subprocess.run(command, env=env, input=given, capture_output=True, text=True)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    python(Path(__file__).with_name("export_models.py"), folder)
    return folder


def replay(folder, model, rows):
    file = folder / "weir.yaml"
    file.write_text(f"""
models: {{m: {model}}}
sources: {{rows: {{topic: in}}}}
pipelines:
  p: {{from: rows, steps: [select: {{y: "predict('m', x[0], x[1], x[2])"}}], to: out}}
""")
    lines = ({"tst": "2026-01-01T00:00:00Z", "topic": "in", "payload": {"x": x}} for x in rows)
    done = weir("replay", "-c", file, "-", given="\n".join(map(json.dumps, lines)))
    return [json.loads(line)["payload"].get("y") for line in done.stdout.splitlines()], done.stderr


@pytest.mark.parametrize(
    "name", ["linear", "forest", "boosted", "network", "columns", "label", "class", "chances"]
)
def test_predict_equals_scikit_learn_to_six_digits(models, name):
    known = json.loads((models / "answers.json").read_text())
    output = ", output: probabilities" if name == "chances" else ""
    results, said = replay(models, f"{{file: {name}.onnx{output}}}", known["rows"])
    assert len(results) == 100, said
    for result, answer in zip(results, known["answers"][name], strict=True):
        assert result == pytest.approx(answer, rel=1e-6, abs=1e-6)


def test_inputs_that_do_not_fit_give_null(models):
    rows = [[1, 2], [1, "off", 3], [1e300, 2, 3], [1, 2, 3.5], [1, 2, 1e30], ["1", 2, 3]]
    results, said = replay(models, "columns.onnx", rows)
    assert [result is None for result in results] == [True] * 5 + [False], said


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ("{file: label.onnx, output: score}", "no output `score`, only `output_label`"),
        ("{file: label.onnx, output: output_probability}", "zipmap"),
        ("half.onnx", "half.onnx is refused"),
    ],
)
def test_a_model_that_cannot_run_is_refused_with_the_cause(models, model, cause):
    (models / "half.onnx").write_bytes((models / "forest.onnx").read_bytes()[:5000])
    assert cause in replay(models, model, [[1, 2, 3]])[1]


def test_the_example_passes_its_own_test():
    done = weir("test", "-c", EXAMPLE / "weir.yaml")
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_example_drifts_and_is_swapped(broker, make_client, make_weir, models, tmp_path):
    text = (EXAMPLE / "weir.yaml").read_text()
    example = yaml.safe_load(text)
    client = make_client(broker, "alerts/#")
    daemon = make_weir(text, start=False, main=broker)
    model = Path(shutil.copy(EXAMPLE / "pump.onnx", daemon.file.parent))
    daemon.start(env=RUNTIME)
    for message in example["tests"][0]["input"]:
        client.publish(message["topic"], message["payload"])
    assert client.expect("alerts/pump1/model")[0]["state"] == "raised"

    model.write_bytes(model.read_bytes()[:100])
    daemon.wait_log("is refused: .*the old one keeps running")
    shutil.copy(models / "linear.onnx", model)
    daemon.wait_log("wrong shape: it maps 3 numbers to 1 number")

    (tmp_path / "worn.csv").write_text("flow,head,power\n30,20,6.5\n20,30,6.5\n40,20,7.5\n")
    python(EXAMPLE / "train.py", tmp_path / "worn.csv", model)
    # The first line only announces the swap. Input meets the new model from the second on.
    daemon.wait_log("(?s)swapping in the changed model `pump`.*reloaded the configuration")
    client.publish(**example["x-worn"])
    raised, cleared = client.expect("alerts/pump1/model", 2)
    assert (cleared["state"], cleared["alert_id"]) == ("cleared", raised["alert_id"])
    assert "reason" not in cleared
