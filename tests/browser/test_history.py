"""Charts of the history, the report, and tuning."""

import math
import random

import pytest
from cold_store import COLD_STORE, drawn, readings, share
from harness import wait_for
from operating import run
from selenium.webdriver.support.select import Select


@pytest.fixture
def plant(cold_store):
    return cold_store


def send_months(plant):
    """Eighty days, with a warm one and a week of silence."""
    values = [round(-20 + math.sin(n * 1.1) + math.sin(n / 25), 1) for n in range(320)]
    values[100:104] = [-12, -9, -11, -14]
    values[200:232] = [None] * 32
    plant.send(readings("f1", values, every=6 * 3600) + readings("f2", [-20] * 9, every=6 * 3600))


def test_months_are_charted_with_each_limit_as_it_stood(page, plant):
    send_months(plant)
    run(plant.weir, "set", "limits", "f1", "high=-17")
    run(plant.weir, "set", "limits", "f2", "high=-1")
    plant.weir.configure(COLD_STORE.replace("temp < -26", "temp < -24"))
    run(plant.weir, "reload")
    answer = plant.console.api("series", {"table": "daily", "key": "f1", "back": "90d"})
    assert {each["name"]: [value for _, value in each["points"]] for each in answer["limits"]} == {
        "too_warm, above": [-15, -17],
        "too_cold, below": [-26, -24],
    }

    page.click("History", "nav a")
    page.see("temp (°C)\nreadings", "main h2")
    assert len(page.all(".chart")[0].find_elements("css selector", ".legend button")) == 5
    assert page.text("[data-id^='limit too_warm'] strong") == "-17"
    assert 0.75 < share(page, "series-1") < 0.9
    assert share(page, "bad-shade") > 0
    assert len({round(row, 1) for row in sum(drawn(page, "bad")[200:230], [])}) >= 2
    page.photograph("history")

    Select(page.find("[aria-label=Key]")).select_by_value("f2")
    page.see("-1", "[data-id^='limit too_warm'] strong")
    page.driver.refresh()
    assert page.find("[aria-label=Key]").get_property("value") == "f2"


def test_the_report_is_shown_and_downloaded(page, plant):
    plant.send(readings("f1", ([-20] * 8 + [-10] * 4) * 3, every=1800))
    plant.send(readings("f2", [-20, -27, -20]))
    run(plant.weir, "ack", "too_warm", "f1", "--by", "ann", "--why", "<b>door</b>")
    page.go("/history?tab=report")
    page.see("by ann: <b>door</b>", ".excursions")
    assert page.text(".worst li").split() == ["f1", "too_warm", "3", "f2", "too_cold", "1"]
    page.photograph("report")
    for kind, beginning in [("html", "<!DOCTYPE html>"), ("csv", "section,")]:
        page.click(f"Download {kind.upper()}")
        file = page.downloads / f"weir-report-30d.{kind}"
        wait_for(lambda file=file: file.exists() and file.stat().st_size, "the download")
        text = file.read_text(encoding="utf-8-sig")
        assert text.startswith(beginning) and "too_cold" in text and "daily" in text


def test_the_trade_off_is_drawn(page, plant):
    noise = random.Random(1)
    values = [round(noise.gauss(-25.3, 0.5), 2) for _ in range(500)]
    values[250:380] = [-29] * 130
    plant.send(readings("f1", values, every=10))
    page.go("/history?tab=tune&alert=too_cold")
    page.see("for: ", ".suggestion")
    page.see("temp < -26 became true", ".verdict")
    now, suggested = (page.find(f".trade-off .{name} circle") for name in ("now", "suggested"))
    assert suggested.rect["x"] > now.rect["x"] and suggested.rect["y"] > now.rect["y"]
    page.photograph("tune")
