"""Each view of the console."""

import time
from urllib.parse import quote

from harness import wait_for
from operating import run
from plant import FREEZERS, HOSTILE
from selenium.webdriver import ActionChains

# The share of the chart's columns whose top is tinted.
SHADED = """
const canvas = document.querySelector(".plot canvas");
const row = canvas.getContext("2d").getImageData(0, 3, canvas.width, 1).data;
const red = row.filter((_, i) => i % 4 === 0 && row[i + 3] > 0 && row[i] > row[i + 2] + 60);
return red.length / canvas.width;
"""


def test_the_link_leaves_no_token_in_the_address_and_lasts(page, plant):
    page.see("2 alarms raised", "#bar")
    assert plant.console.token not in page.driver.current_url
    page.driver.refresh()
    page.see("too_warm")


def test_the_graph_is_live(page, plant):
    page.click("Pipelines")
    page.see("2 raised", "[data-name=too_warm]")
    assert len(page.all(".graph path")) == 3
    page.photograph("graph")
    plant.send([("site/lab/freezer-3", {"temp": -20, "ts": "never"})])
    page.see("1 bad_time", "[data-name=freezers]")
    page.see("problem", "#bar")
    assert page.all(".node .dot.warn")
    page.photograph("problems")
    plant.weir.stop()
    page.see("No contact", "#bar")
    plant.weir.start()
    wait_for(lambda: not page.all(".stale"), "the page to recover")


def test_keys_are_found_among_many(page, plant):
    page.click("Pipelines")
    page.click("too_warm", ".node")
    page.see(f"lab/{HOSTILE}", ".keys")
    page.see("when avg_temp > -15 for 3m", ".outline")
    page.photograph("pipeline")
    plant.send([(f"site/hall/f{n}", {"temp": -20, "ts": int(time.time())}) for n in range(300)])
    page.go("pipeline?name=silent")
    page.see("1–50 of 304")
    page.click("Next")
    page.see("51–100 of 304")
    page.driver.refresh()
    page.see("51–100 of 304")
    page.find("input").send_keys(" F299 ")
    wait_for(lambda: page.text(".keys a") == "hall/f299", "the search")
    page.click("hall/f299")
    page.see("hall/f299", "h1")
    page.driver.back()
    wait_for(lambda: page.text(".keys a") == "hall/f299", "the same search")


def test_a_key_has_its_chart_its_reasons_and_its_state(page):
    page.go("key?pipeline=too_warm&key=kitchen/freezer-2")
    page.see("once its condition had lasted 3m", ".verdict")
    page.see("raises too_warm as critical", ".events")
    page.see("and reaches back to")
    assert [each.text.split()[:2] for each in page.all(".legend [aria-pressed=true]")] == [
        ["temp", "reading"],
        ["avg_temp", "result"],
        ["too_warm,", "above"],
    ]
    assert 0.15 < page.driver.execute_script(SHADED) < 0.4
    page.photograph("key")

    drag = ActionChains(page.driver).move_to_element_with_offset(page.find(".plot"), -60, 0)
    drag.click_and_hold().move_by_offset(40, 0).move_by_offset(40, 0).release().perform()
    wait_for(lambda: page.driver.execute_script(SHADED) > 0.8, "the zoom")

    page.go("key?pipeline=averages&key=kitchen/freezer-1")
    page.see("open windows")
    assert page.driver.execute_script(SHADED) == 0
    page.photograph("state")


def test_a_key_that_does_not_exist_and_a_reload_are_told(page, plant):
    page.go(f"key?pipeline=too_warm&key={quote('lab/freezer-33')}")
    page.see("Did you mean lab/freezer-3?")
    page.go("pipelines")
    page.see("silent", ".graph")
    plant.weir.configure(FREEZERS.replace("  silent:", "  quiet:"))
    run(plant.weir, "reload")
    page.see("quiet", ".graph")
