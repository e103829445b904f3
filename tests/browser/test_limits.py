"""The form for a table's cells, and the log of their changes."""

import pytest
from cold_store import LONG_KEY, readings, write_limits
from harness import wait_for
from operating import ask, run
from selenium.webdriver import ActionChains


@pytest.fixture
def plant(cold_store):
    return cold_store


def row_of(plant, key):
    return ask(plant.weir, "table", "limits", key)["rows"][0]


def logged(plant):
    entries = ask(plant.weir, "alerts", "--history", "--since", "1h")["history"]
    return [each for each in entries if each["event"] == "limit_changed" and "by" in each]


def fill(page, **fields):
    for name, value in fields.items():
        field = page.find(f"dialog [name={name}]")
        if field.is_displayed():
            field.clear()
            field.send_keys(value)


def test_a_change_is_tried_saved_logged_and_reset(page, plant):
    spells = [-20] * 10 + [-16] * 8 + [-20] * 10 + [-13] * 8 + [-20] * 5
    plant.send(readings("f1", spells) + readings("f2", spells))
    page.click("Limits", "nav a")
    page.click("Change", "[data-id=f1] button")
    assert not page.find("dialog .primary").is_enabled()
    fill(page, high="-12")
    page.see("It would have spared 1 alarm.", ".trial")
    page.see("From 41 messages", ".trial")
    fill(page, high="11")
    page.see("10", ".trial .note")
    fill(page, high="-17", by="ann", why="<b>ice cream</b>")
    page.see("It would have added 1 alarm.", ".trial")
    page.photograph("limit-form")
    assert row_of(plant, "f1")["changed"] == {}

    ActionChains(page.driver).double_click(page.find("dialog .primary")).perform()
    page.see("was -15\xa0°C, by ann", "[data-id=f1]")
    page.see("Upper limit: -15\xa0°C → -17\xa0°C\tann\t<b>ice cream</b>", ".limit-log")
    assert [(each["key"], each["new"]) for each in logged(plant)] == [("f1", -17)]
    assert not page.all("dialog")
    page.photograph("limits")

    page.click("Reset", "[data-id=f1] button")
    page.see("It would have spared 1 alarm.", ".trial")
    page.click("Reset", "dialog button")
    page.see("→ -15\xa0°C (reset)", ".limit-log")
    assert row_of(plant, "f1")["cells"]["high"] == -15


def test_a_long_key_is_found_among_many_and_cancel_saves_nothing(page, plant):
    write_limits(plant.folder, [int(LONG_KEY) + n for n in range(-9998, 2)])
    page.go("/limits")
    page.see("1–50 of 10,000")
    page.find("[type=search]").send_keys(f" {LONG_KEY} ")
    wait_for(lambda: page.text(".limit-rows strong") == LONG_KEY, "the search")
    page.driver.refresh()
    for button, wait in [("Cancel", "7m"), ("Change", "5m")]:
        page.click("Change", ".limit-rows button")
        fill(page, wait=wait, by="ann")
        page.see("It would have changed no alarm.", ".trial")
        page.click(button, "dialog button")
        wait_for(lambda: not page.all("dialog"), "the dialog to close")
    assert [(each["key"], each["new"]) for each in logged(plant)] == [(LONG_KEY, "5m")]


def test_the_token_that_only_looks_gets_no_form(page, plant):
    run(plant.weir, "set", "limits", "f1", "high=-17", "--by", "ann")
    page.driver.get(plant.console.look_link)
    page.go("/limits")
    page.see("ann", ".limit-log")
    page.see("-17", "[data-id=f1]")
    assert not any(each.is_displayed() for each in page.all(".limit-rows button"))
    change = {"table": "limits", "key": "f1", "values": {"high": -12}}
    token = f"Bearer {plant.console.look_token}"
    assert plant.console.request("/api/set", change, Authorization=token).status == 403
