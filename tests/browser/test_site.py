"""The front page, an alarm's page, and the two tokens."""

import time

import pytest
from harness import wait_for
from operating import alarms, run
from plant import Plant
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select
from shop import SHOP, open_shop

ALARM = "#/alarm/too_warm/kitchen%2Ffreezer-2"


@pytest.fixture
def plant(tmp_path):
    with Plant(tmp_path, SHOP) as running:
        open_shop(running)
        yield running


def row(device):
    return f".device[data-id*='\"{device}\"']"


def expect_devices(page, *names):
    wait_for(lambda: page.text(".device .name").split() == list(names), f"the devices {names}")


def test_devices_are_shown_worst_first_and_then_in_their_groups(page, plant):
    raised = ("kitchen/freezer-2", "store/cold-room", "floor/dairy")
    expect_devices(page, *raised, "drinks", "meat", "freezer-1", "freezer-10", "ice-cream")
    assert page.text(".group h2 button").split() == ["floor", "kitchen", "store"]
    page.see("max -15", row("freezer-2"))
    page.see("critical", row("freezer-2"))
    page.see("battery 93", row("freezer-2"))
    page.see("Acknowledged by Ann: restocking", row("dairy"))
    page.see("never", row("cold-room"))
    assert len(page.all(".sparkline .line")) == len(page.all(".sparkline .limit")) == 7
    assert "3 alarms raised" in page.text("#bar") and "Healthy" not in page.text("#bar")
    page.photograph("site")
    plant.weir.configure(SHOP.replace("high: 9", "high: 11"))
    run(plant.weir, "reload")
    page.see("max 11", row("drinks"))


def test_filters_and_orders_outlast_a_reload_and_going_back(page, plant):
    plant.send([("shop/store/unlisted", {"temp": 30, "ts": int(time.time())})])
    assert "good" not in page.find(row("unlisted")).get_attribute("class")
    plant.weir.configure(SHOP.replace("device: meat", "device: fish"))
    run(plant.weir, "reload")
    page.click("Blind")
    expect_devices(page, "meat")
    page.see("Cannot be judged: limits has no high")
    page.click("Silent")
    expect_devices(page, "cold-room")
    page.click("Raised")
    Select(page.find("[aria-label=Groups]")).select_by_visible_text("No groups")
    Select(page.find("[aria-label=Order]")).select_by_visible_text("By name")
    raised = ("floor/dairy", "kitchen/freezer-2", "store/cold-room")
    expect_devices(page, *raised)
    page.driver.refresh()
    expect_devices(page, *raised)
    page.find("[type=search]").send_keys(" Dairy ")
    expect_devices(page, "floor/dairy")
    page.click("too_warm")
    page.see("floor/dairy", "h1")
    page.driver.back()
    expect_devices(page, "floor/dairy")


def test_a_device_with_no_limit_is_not_green_though_its_silence_is_watched(page, plant):
    plant.weir.configure(SHOP.replace("device = 'cold-room'", "room = 'store'").replace("1s", "1h"))
    run(plant.weir, "reload")
    plant.send([("shop/store/unlisted", {"temp": 30, "ts": int(time.time())})])
    page.see("no limit", row("unlisted"))
    assert "good" not in page.find(row("unlisted")).get_attribute("class")
    assert page.text().count("no limit") == 1


def test_a_large_site_comes_a_page_at_a_time(page, plant):
    now = int(time.time())
    plant.send([(f"shop/hall/f{n}", {"temp": 1, "ts": now}) for n in range(120)])
    page.see("1–50 of 128")
    page.click("hall")
    page.click("Next")
    page.see("51–100 of 120")
    page.driver.refresh()
    expect_devices(page, *(f"f{n}" for n in range(50, 100)))


def test_an_alarm_is_explained_and_acted_on_under_a_name_given_once(page, plant):
    page.go(ALARM)
    page.see("above -15 °C", ".standing")
    page.see("Last reading", ".standing")
    page.see("duty", ".split")
    page.see("manager", ".split")
    page.see("too_warm is raised", ".split")
    page.find(".plot canvas")
    page.photograph("alarm")
    page.click("Acknowledge")
    page.find("[name=by]").send_keys("Bo ", Keys.TAB, "on my way")
    page.photograph("dialog")
    page.click("Acknowledge", "dialog button")
    page.see("Acknowledged by Bo: on my way")
    page.driver.refresh()
    page.see("Acknowledged by Bo")
    page.click("Shelve")
    assert not page.find("[name=by]").is_displayed()
    page.find("[name=why]").send_keys("defrost", Keys.ENTER)
    page.see("by Bo: defrost", ".standing")
    alarm = alarms(plant.weir)["freezer-2"]
    assert alarm["acknowledged"]["by"] == alarm["shelved"]["by"] == "Bo"

    page.go("#/alarm/gone/x")
    page.see("has no alert gone")
    run(plant.weir, "forget", "too_warm", "floor/meat")
    page.go("#/alarm/too_warm/floor%2Fmeat")
    page.see("holds no such alarm")
    page.go("#/alarm/%24weir/disk%2Fstate")
    page.see("holds no such alarm")


def test_a_link_without_a_token_leads_back_after_signing_in(page, plant):
    def sign_out():
        page.driver.delete_all_cookies()
        page.driver.execute_script("localStorage.clear()")
        page.driver.get("about:blank")
        page.driver.get(f"http://127.0.0.1:{plant.console.port}/{ALARM}")
        page.see("Sign in to Weir")

    page.find(".device")
    sign_out()
    page.find("input").send_keys("mistyped", Keys.ENTER)
    page.see("not accepted")
    page.photograph("signin")
    page.find("input").clear()
    page.find("input").send_keys(plant.console.link, Keys.ENTER)
    page.see("above -15 °C", ".standing")
    sign_out()
    page.driver.get(plant.console.link)
    page.see("above -15 °C", ".standing")


def test_a_wall_display_sees_all_and_is_offered_nothing(page):
    page.click("Link for a wall display")
    page.driver.get(page.find("dialog input").get_property("value"))
    page.find(".sparkline")
    page.see("can only look", "#foot")
    assert "Editor" not in page.text("#bar")
    page.go(ALARM)
    page.see("too_warm is raised", ".split")
    assert "Shelve" not in page.text()
    page.go("#/editor")
    page.see("This token can only look")
