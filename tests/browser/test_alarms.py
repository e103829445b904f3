"""The list of alarms: that it is live or says so, acts on what was meant, and gives reasons."""

import re
import signal
from contextlib import contextmanager

import pytest
from harness import wait_for
from operating import alarms, ask, run
from plant import HOSTILE, Plant
from selenium.webdriver import ActionChains, Keys

PROBES = """
sources:
  probes: {topic: probes}
pipelines:
  warm:
    from: probes
    by: [device]
    steps:
      - alert:
          levels: [{severity: warning, when: temp > 5}, {severity: critical, when: temp > 20}]
          message: "{device} is warm"
    to: out/{device}
  dead:
    from: probes
    by: [device]
    steps:
      - where: device = 'frail'
      - alert: {when: temp > 5, missing: 1s, message: "{device} reads {temp}"}
    to: dead/{device}
"""


@pytest.fixture
def plant(tmp_path):
    with Plant(tmp_path, PROBES) as running:
        yield running


def report(plant, device, temp):
    plant.send([("probes", {"device": device, "temp": temp})])


def events(plant, name):
    return [e for e in ask(plant.weir, "alerts", "--history")["history"] if e["event"] == name]


@contextmanager
def frozen(program):
    program.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        program.process.send_signal(signal.SIGCONT)


def test_a_hung_connection_or_a_stopped_daemon_is_not_shown_as_live(page, plant):
    page.see("Healthy", "#bar")
    with frozen(plant.console):
        report(plant, "a", 9)
        page.see("No contact", "#bar")
        page.see("newer alarms are not shown")
        assert page.all(".stale")
    page.see("1 alarm raised", "#bar")
    page.click("Alarms")
    page.see("Shelve")
    plant.weir.stop()
    page.see("No contact", "#bar")
    assert "a is warm" in page.text(".stale") and "Shelve" not in page.text()
    page.photograph("stale")
    plant.weir.start()
    page.see("Shelve")


def test_an_age_runs_on_through_an_outage_of_the_broker(page, plant):
    def seconds():
        found = re.search(r"(\d+)s ago", page.text("main"))
        return int(found[1]) if found else 0

    report(plant, "a", 1)
    plant.broker.stop()
    wait_for(lambda: seconds() >= 4, "the device to age")
    page.go("#/pipeline?name=warm")
    page.find(".keys a")
    assert seconds() >= 4


def test_the_focus_stays_with_its_alarm(page, plant):
    report(plant, "b", 9)
    page.click("Alarms")
    page.see("Shelve")
    page.driver.execute_script("arguments[0].focus()", page.find("[data-id=Shelve]"))
    report(plant, "a", 30)
    wait_for(lambda: page.text(".key").split()[:2] == ["a", "b"], "a worse alarm above it")
    report(plant, "b", 30)
    report(plant, "a", 9)
    wait_for(lambda: page.text(".key").split()[:2] == ["b", "a"], "the two to change places")
    ActionChains(page.driver).send_keys(Keys.ENTER).perform()
    page.see("Shelve warm on b", "dialog")


def test_a_long_key_is_shelved_once_and_a_save_cannot_be_cancelled(page, plant):
    long = 12345678901234567
    report(plant, long, 9)
    page.click("Alarms")
    page.see(str(long), ".key")
    ActionChains(page.driver).double_click(page.find("[data-id=Shelve]")).perform()
    assert len(page.all("dialog")) == 1
    page.find("[name=by]").send_keys("Ann")
    confirm, cancel = page.find("dialog .primary"), page.find("dialog .row button")
    with frozen(plant.weir):
        ActionChains(page.driver).double_click(confirm).send_keys(Keys.ESCAPE).perform()
        assert not cancel.is_enabled()
        page.see("Saving", "dialog[open]")
    page.see("Shelved until")
    assert [each["key"] for each in events(plant, "shelved")] == [{"device": long}]


def test_reasons_are_shown_and_found(page, plant):
    report(plant, "frail", 1)
    report(plant, HOSTILE, 9)
    wait_for(lambda: "frail" in alarms(plant.weir), "the silence")
    run(plant.weir, "shelve", "dead", "frail", "--for", "1s", "--by", "Ann", "--why", "battery")
    page.click("Alarms")
    page.click("Acknowledge", "[data-id*=onerror] button")
    page.find("[name=by]").send_keys("<i>Bo</i>", Keys.TAB, "<b>called</b>", Keys.ENTER)
    page.see("Acknowledged by <i>Bo</i>: <b>called</b>", ".remark")
    plant.weir.configure(PROBES.replace("  warm:", "  hot:"))
    run(plant.weir, "reload")
    page.see("The configuration was reloaded. Last:")
    page.see("Its time was up. It was for: battery")
    assert re.search(r"Until [\w :,]+ by Ann: battery", page.text())
    page.photograph("alarms")

    page.find("[type=search]").send_keys(" No data ")
    for _ in range(2):
        wait_for(lambda: page.text(".key").split() == ["frail", "frail"], "the search")
        assert page.text().count("No data. Last: frail reads 1") == 2
        page.driver.refresh()
