"""A key's chart says nothing false."""

import re

import pytest
from cold_store import COLD_STORE, readings, share
from harness import wait_for
from operating import run
from selenium.webdriver import ActionChains
from selenium.webdriver.support.select import Select

TEMP = "[data-id^='reading temp'] strong"
WARM_SPELL = [-20] * 40 + [-10] * 22 + [-20] * 38


@pytest.fixture
def plant(cold_store):
    return cold_store


def open_chart(page, key="f1", pipeline="too_warm"):
    page.go(f"/key?pipeline={pipeline}&key={key}")
    page.find(".plot canvas")


def test_a_thinned_chart_has_the_latest_reading_its_peak_and_its_limit(page, plant):
    values = [-20 + (place % 7) / 10 for place in range(1700)] + [50, -24, -19.25]
    plant.send(readings("f1", values, every=1))
    open_chart(page)
    assert page.text(TEMP) == "-19.25"
    assert page.text("[data-id^='limit too_warm'] strong") == "-15"
    assert max(map(float, page.text(".dygraph-axis-label-y").split())) >= 40
    run(plant.weir, "set", "limits", "f1", "high=-12")
    page.see("-12", "[data-id^='limit too_warm'] strong")


def test_no_line_crosses_an_outage(page, plant):
    plant.send(readings("f1", [-20] * 25 + [None] * 50 + [-18] * 25))
    open_chart(page)
    assert 0.4 < share(page, "series-0") < 0.55


def test_a_shelved_period_stays_shaded_after_it_has_ended(page, plant):
    messages = readings("f1", WARM_SPELL)
    plant.send(messages[:30])
    run(plant.weir, "shelve", "too_warm", "f1", "--for", "1h")
    plant.send(messages[30:])
    open_chart(page)
    page.see("critical, held back", ".caption")
    assert 0.15 < share(page, "bad-shade") < 0.25
    page.photograph("held-back")


def test_a_slow_clock_shifts_no_shading(page, plant):
    plant.send(readings("f1", WARM_SPELL + [-10] * 12, ending=3 * 3600))
    open_chart(page)
    assert re.search(r"clock, which is (3h|2h 59m)", page.text("main footer"))
    assert 0.22 < share(page, "bad-shade") < 0.32


def test_names_are_not_plotted_but_numbers_in_text_are(page, plant):
    for device in ("007", "42"):
        plant.send(readings(device, [-20, -19], serial="0815", volts="3.1"))
    open_chart(page, "hall", "rooms")
    names = [each.get_attribute("data-id").split()[1] for each in page.all(".legend button")]
    assert names == ["temp", "ts", "volts", "kelvin"]


def test_the_point_under_the_pointer_outlasts_a_refresh(page, plant):
    messages = readings("f1", [-20] * 60 + [-17])
    plant.send(messages[:-1])
    open_chart(page)
    ActionChains(page.driver).move_to_element(page.find(".plot")).perform()
    wait_for(lambda: ":" in page.text(".caption .at"), "the time under the pointer")
    pointed = page.text(".chart")
    plant.send(messages[-1:])
    page.see("temp = -17", ".events")
    assert page.text(".chart") == pointed
    ActionChains(page.driver).move_to_element(page.find("h1")).perform()
    page.see("-17", TEMP)


def test_back_and_reload_keep_the_stretch(page, plant):
    plant.send(readings("f1", [-20, -19]))
    open_chart(page)
    Select(page.find("main select")).select_by_value("6h")
    page.click("too_warm", ".title a")
    page.find(".keys")
    page.driver.back()
    assert page.find(".chart") and page.find("main select").get_property("value") == "6h"
    page.driver.refresh()
    assert page.find("main select").get_property("value") == "6h"


def test_a_swipe_is_left_to_the_browser_and_large_labels_have_room(page, plant):
    plant.send(readings("f1", [-123456789012, -123456789015]))
    open_chart(page)
    prevented = """return ["touchstart", "touchmove", "touchend"].filter((type) => {
        const target = [...document.querySelectorAll(".plot canvas")].pop();
        const touches = [{pageX: 300, pageY: 300, target}];
        const event = new Event(type, {bubbles: true, cancelable: true});
        return !target.dispatchEvent(Object.assign(event, {touches, changedTouches: touches}));
    })"""
    assert page.driver.execute_script(prevented) == []
    labels = page.text(".dygraph-axis-label-y").split()
    assert len(set(labels)) == len(labels) > 2
    too_wide = """return [...document.querySelectorAll(".dygraph-axis-label-y")]
        .filter((label) => label.scrollWidth > label.clientWidth).length"""
    assert page.driver.execute_script(too_wide) == 0


def test_one_slow_answer_does_not_delay_the_next(page, plant):
    messages = readings("f1", [-20, -19, -17])
    plant.send(messages[:-1])
    seem_slow = """const ask = fetch, now = performance.now.bind(performance);
        window.fetch = (path, options) => {
          if (path === "api/why") {
            window.fetch = ask;
            performance.now = () => now() + 30000;
          }
          return ask(path, options);
        }"""
    page.driver.execute_script(seem_slow)
    open_chart(page)
    plant.send(messages[-1:])
    wait_for(lambda: page.text(TEMP) == "-17", "the next answer", patience=25)


def test_an_alarms_page_draws_an_answer_that_is_slower_than_its_refresh(page, plant):
    plant.send(readings("f1", [-20, -19]))
    hold_each = """const ask = fetch;
        window.held = [];
        window.asked = 0;
        window.fetch = async (path, options) => {
          window.asked += path.startsWith("api/told");
          if (path === "api/why") {
            await new Promise((resume) => held.push(resume));
          }
          return ask(path, options);
        }"""
    page.driver.execute_script(hold_each)
    page.go("/alarm/too_warm/f1")
    wait_for(lambda: page.driver.execute_script("return window.asked") > 2, "two refreshes")
    page.driver.execute_script("held[0]()")
    page.see("-19", TEMP)


def test_the_heading_has_one_state_and_a_silent_key_no_last_record(page, plant):
    alerts = """alert: [{name: cold, when: temp < -26}, {name: hot, when: temp > 0},
        {name: silent, missing: 1h, watch: [f9]}]"""
    plant.weir.configure(COLD_STORE.replace("alert: {when: temp < -26}", alerts))
    run(plant.weir, "reload")
    plant.send(readings("f1", [-27, -28]))
    open_chart(page, pipeline="too_cold")
    assert page.text(".title .badge") == "raised"
    page.go("/key?pipeline=too_cold&key=f9")
    page.see("Last record\nnever", ".facts")
