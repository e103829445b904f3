"""`weir tune` on captures. Its figures are held against `weir replay` with the same settings."""

import json
import os
import random
import subprocess

import pytest
import yaml

START = 1767225600
WARM = {"when": "t > 8"}


def topic_of(payload):
    return "commands" if isinstance(payload, dict) and "command" in payload else "p/a"


@pytest.fixture
def weir(tmp_path):
    def run(command, alert, readings, *words, steps=(), others=(), **sections):
        pipeline = {
            "from": "probes",
            "steps": [*steps, {"alert": [{"name": "warm"} | alert, *others]}],
        }
        config = {
            "sources": {"probes": {"topic": "p/{device}"}},
            "pipelines": {"p": pipeline | {"to": "out/{alert}/{device}"}},
        }
        (tmp_path / "weir.yaml").write_text(yaml.safe_dump(config | sections))
        (tmp_path / "day.jsonl").write_text(
            "".join(
                json.dumps({"tst": START + at, "topic": topic_of(payload), "payload": payload})
                + "\n"
                for at, payload in readings
            )
        )
        return subprocess.run(
            [
                os.path.abspath(os.environ["WEIR"]),
                *command.split(),
                "day.jsonl",
                "-c",
                "weir.yaml",
                *words,
            ],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=120,
        )

    return run


def tuned(weir, alert, readings, *words, **more):
    result = weir("tune warm", alert, readings, "--json", *words, **more)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def raises(weir, alert, readings, **more):
    lines = weir("replay", alert, readings, **more).stdout.splitlines()
    notices = [json.loads(line)["payload"] for line in lines]
    return sum(notice["state"] == "raised" for notice in notices if notice)


def noisy(hours, warm_hour, every=10):
    dice = random.Random(1)
    return [
        (at, {"t": round(dice.gauss(14 if at // 3600 == warm_hour else 7.2, 0.5), 1)})
        for at in range(0, hours * 3600, every)
    ]


def test_a_noisy_day_with_one_warm_hour_raises_once(weir):
    day = noisy(24, 12)
    result = tuned(weir, WARM, day)
    assert result["current"]["alarms"] == raises(weir, WARM, day) > 300
    assert [(each["from"], each["until"]) for each in result["excursions"]] == [
        ("2026-01-01T12:00:00Z", "2026-01-01T13:00:00Z")
    ]
    [chosen] = [each for each in result["candidates"] if each["suggested"]]
    assert "when" not in result["suggestion"]
    assert chosen["alarms"] == raises(weir, WARM | result["suggestion"], day) == 1
    assert 0 < chosen["added_delay_seconds"] <= 60


def test_an_alarm_that_never_clears_is_no_cure_for_chatter(weir):
    readings = [(at, {"t": 9 if at < 3600 or at % 600 == 0 else 5}) for at in range(0, 14400, 10)]
    result = tuned(weir, WARM, readings)
    stuck = next(each for each in result["candidates"] if each["clear_for"] == "15m")
    assert (stuck["for"], stuck["alarms"], stuck["chatter"], stuck["stale"]) == ("0s", 1, 0, 1)
    assert result["suggestion"] == {"for": "20s"}


@pytest.mark.parametrize(("hours", "warm_hour"), [(2, 0), (2, 1), (3, 1)])
def test_a_short_past_suggests_no_alarm_that_noise_keeps_raised(weir, hours, warm_hour):
    assert list(tuned(weir, WARM, noisy(hours, warm_hour))["suggestion"]) == ["for"]


def test_the_text_ends_in_yaml_to_paste(weir):
    hours = noisy(3, 1)
    text = weir("tune warm", WARM, hours).stdout
    assert yaml.safe_load(text.split("\n\n")[-1]) == tuned(weir, WARM, hours)["suggestion"]


def test_every_kind_of_candidate_counts_as_replay_does(weir):
    readings = [(at, each | {"defrost": at % 3600 < 600}) for at, each in noisy(3, 1, 30)]
    alert = {"when": "t > limits.high", "unless": ["defrosting"], "clear_for": "limits.wait"}
    more = {
        "steps": [{"lookup": "limits"}],
        "others": [{"name": "defrosting", "when": "defrost", "internal": True}],
        "tables": {"limits": {"key": "device", "rows": [{"device": "a", "high": 7.5, "wait": 40}]}},
    }
    candidates = tuned(weir, alert, readings, **more)["candidates"]
    assert any("limits.high - " in (each["clear"] or "") for each in candidates)
    for each in candidates[::5]:
        settings = {key: each[key] for key in ("for", "clear", "clear_for") if each[key]}
        assert each["alarms"] == raises(weir, alert | settings, readings, **more), settings


def test_a_wait_that_a_flickering_excursion_never_fills_misses_it(weir):
    readings = [
        (at, {"t": 9 if 3600 <= at < 7200 and at % 120 else 5}) for at in range(0, 9000, 20)
    ]
    result = tuned(weir, {"levels": [{"severity": "warning"} | WARM]}, readings)
    assert {each["missed"] for each in result["candidates"] if each["for"] == "5m"} == {1}
    assert (result["level"], result["suggestion"]) == ("warning", {"clear_for": "1m"})


def test_a_calm_alert_gets_no_suggestion(weir):
    readings = [(at, {"t": 9 if 600 <= at < 900 else 5}) for at in range(0, 3000, 60)]
    result = tuned(weir, WARM, readings)
    assert (result["current"]["alarms"], result["suggestion"]) == (1, None)
    assert "does not chatter" in result["verdict"]


def test_what_cannot_be_tuned_is_named(weir):
    assert "did you mean `warm`" in weir("tune warn", WARM, []).stderr
    assert "nothing to tune" in weir("tune warm", {"missing": "1m"}, []).stderr
    assert "no message feeds" in weir("tune warm", WARM, []).stderr


def test_a_capture_sets_limits_but_shelves_nothing(weir):
    columns = {"high": {"type": "number", "editable": True}}
    more = {
        "brokers": {"main": {"command_topic": "commands"}},
        "tables": {
            "limits": {"key": "device", "columns": columns, "rows": [{"device": "a", "high": 20}]}
        },
        "steps": [{"lookup": "limits"}],
    }
    alert = {"when": "t > limits.high"}
    lower = {"command": "set", "table": "limits", "key": "a", "values": {"high": 8}}
    # The new limit comes between two readings, and only the later of them is below it.
    readings = [(0, {"t": 12}), (60, {"t": 5}), (90, lower)]
    readings += [(120 + 60 * n, {"t": 9 if n % 2 else 5}) for n in range(21)]
    assert raises(weir, alert, readings, **more) == 10
    shelve = {"command": "shelve", "alert": "p", "for": "1d"}
    for capture in (readings, [*readings[:3], (100, shelve), *readings[3:]]):
        assert tuned(weir, alert, capture, **more)["current"]["alarms"] == 10
