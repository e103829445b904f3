"""The editor, from typing to an alarm of the real daemon."""

import json
import time

from harness import wait_for
from operating import alarms, ask, run
from plant import FREEZERS, HOSTILE
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

INCLUDE = "include: pipelines.d/*.yaml\n"
WITH_TABLE = """
sources: {freezers: {topic: "in/{device}"}}
tables: {limits: {key: device, file: limits.csv}}
pipelines:
  warm: {from: freezers, steps: [lookup: limits, alert: {when: temp > limits.high}], to: out}
  level: {from: freezers, steps: [aggregate: {window: 1h, fields: {level: rms(temp)}}]}
"""
CODE = "document.querySelector('.CodeMirror').CodeMirror"


def reconfigure(plant, text):
    plant.weir.configure(text)
    run(plant.weir, "reload")


def open_editor(page):
    page.go("/editor")
    page.see("Valid")


def draft(page):
    return page.driver.execute_script(f"return {CODE}.getValue()")


def select(page, text):
    """Selects the first place that has the text, or goes to the end if it is empty."""
    script = f"""const code = {CODE}, text = arguments[0];
        const at = text ? code.getValue().indexOf(text) : code.getValue().length;
        code.focus();
        code.setSelection(code.posFromIndex(at), code.posFromIndex(at + text.length));"""
    assert text in draft(page)
    page.driver.execute_script(script, text)


def press(page, *keys):
    ActionChains(page.driver).send_keys(*keys).perform()


def paste(page, old, new):
    select(page, old)
    page.driver.execute_script(f"{CODE}.replaceSelection(arguments[0])", new)


def fill(page, name, text):
    box = page.find(f"dialog [name={name}]")
    box.clear()
    box.send_keys(text)


def drop_in(page, plant):
    """Does as the dialog says, and gives the file's text."""
    page.click("Use this draft…", "button:enabled")
    name = page.find("dialog summary").text
    page.see(f"{name} /etc/weir/pipelines.d/", "dialog")
    page.click("Download")
    wait_for((page.downloads / name).exists, "the download")
    folder = plant.weir.file.parent / "pipelines.d"
    folder.mkdir(exist_ok=True)
    text = (page.downloads / name).read_text()
    (page.downloads / name).unlink()
    (folder / name).write_text(text)
    page.click("Close")
    run(plant.weir, "reload", "--dry-run")
    run(plant.weir, "reload")
    page.see("It does the same as the running configuration")
    return text


def simulate_capture(page, tmp_path):
    start = 1767225600
    lines = (
        {
            "tst": start + at + at / 1e6,
            "topic": f"site/a/{HOSTILE}",
            "payload": {"temp": -5, "ts": start + at},
        }
        for at in range(0, 180, 60)
    )
    (tmp_path / "capture.jsonl").write_text("\n".join(map(json.dumps, lines)))
    Select(page.find("[aria-label=Input]")).select_by_value("capture")
    page.find("[type=file]").send_keys(str(tmp_path / "capture.jsonl"))
    page.click("Simulate", "button")


def test_a_fresh_install_goes_from_the_example_to_an_alarm(page, plant):
    reconfigure(plant, INCLUDE)
    open_editor(page)
    page.see("1 of 1 test passing")
    page.photograph("editor-fresh")
    page.click("Add an alarm")
    for name, text in {"topic": "tank/{device}", "field": "level", "value": "80"}.items():
        fill(page, name, text)
    fill(page, "wait", "0")
    page.click("Add to the draft")
    wait_for(lambda: "level > 80" in draft(page) and "freezers" not in draft(page), "the starter")
    assert "brokers" not in drop_in(page, plant)
    wait_for(lambda: ask(plant.weir, "status")["brokers"][0]["connected"], "the broker")

    def is_raised():
        plant.firehose.publish([("tank/t1", {"level": 91})])
        return "t1" in alarms(plant.weir)

    wait_for(is_raised, "the alarm")
    assert alarms(plant.weir)["t1"]["message"] == "t1: level is 91"


def test_an_edit_of_a_pipeline_is_tried_and_dropped_in(page, plant):
    reconfigure(plant, INCLUDE + FREEZERS)
    open_editor(page)
    paste(page, "avg_temp > -15", "avg_tmp > -15")
    page.see("avg_tmp", ".findings")
    assert page.text(".error-word").replace("\n", "") == "avg_tmp"
    page.photograph("editor-error")
    paste(page, "avg_tmp > -15", "avg_temp > -25")
    paste(page, "avg_temp < -17", "avg_temp < -27")
    page.see("1 change to the running configuration")
    page.click("Changes")
    assert "when: avg_temp > -15" in page.text("del")
    assert "when: avg_temp > -25" in page.text("ins")
    page.click("Simulate", "button")
    page.see("1 new, 0 gone, 3 changed")
    page.see(HOSTILE, ".changes")
    page.photograph("editor-changes")
    page.click("Use this draft…", "button:enabled")
    page.photograph("editor-file")
    page.click("Close")

    assert "freezer-1" not in alarms(plant.weir)
    drop_in(page, plant)
    now = int(time.time())
    plant.send([("site/kitchen/freezer-1", {"temp": -20, "ts": now + 5})])
    wait_for(lambda: "freezer-1" in alarms(plant.weir), "the alarm")


def test_every_starter_is_filled_in_from_what_was_heard(page):
    open_editor(page)
    for count, kind in enumerate(("high", "low", "silent", "stays", "swings"), 1):
        page.click("Add an alarm")
        Select(page.find("dialog select")).select_by_value(kind)
        if kind == "high":
            assert page.find("[name=field]").get_attribute("value") == "temp"
            page.see("Heard from -20.5 to", "dialog")
            page.see("when: temp > -4\n          for: 5m\n          clear: temp < -5\n", ".preview")
            page.photograph("editor-starter")
        page.click("Add to the draft")
        page.see(f"{count} change")
        assert page.text(".findings") == ""
    assert "to: alerts/{room}/{device}/temp_high" in draft(page)


def test_completion_help_and_undo(page):
    page.resize("phone")
    open_editor(page)
    before = draft(page)
    select(page, "for: 3m")
    press(page, Keys.RIGHT)
    page.see("for ", ".key-help")
    press(page, Keys.ENTER, "re")
    page.see("repeat", ".CodeMirror-hints")
    assert page.driver.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    paste(page, "          re\n", "")
    select(page, "critical")
    press(page, "wa")
    page.see("warning", ".CodeMirror-hints")
    press(page, Keys.ENTER)
    assert draft(page) == before.replace("critical", "warning")
    select(page, "from: averages")
    press(page, "from: fr")
    page.see("freezers", ".CodeMirror-hints")
    press(page, Keys.ESCAPE)
    page.click("Reset")
    assert draft(page) == before
    page.click("Undo")
    assert "from: fr\n" in draft(page)
    page.click("Redo")
    paste(page, "to: silent/{room}/{device}", "to: {topic: quiet, retian: true}")
    page.see("did you mean retain?", ".findings")


def test_functions_are_completed_and_aggregates_only_in_a_window(page):
    open_editor(page)
    select(page, "avg(temp)")
    press(page, "medi")
    page.see("An aggregate", ".CodeMirror-hints")
    press(page, Keys.ENTER, "temp)")
    select(page, "temp < 60")
    press(page, "a")
    page.see("abs", ".CodeMirror-hints")
    assert "An aggregate" not in page.text(".CodeMirror-hints")
    press(page, "b", Keys.ENTER, "temp) < 60")
    page.see("1 change to")
    assert "median(temp)" in draft(page) and "abs(temp) < 60" in draft(page)


def test_a_simulation_says_what_changed_and_when_it_is_outdated(page, plant):
    plant.send([(f"site/hall/d{number}", {"temp": -20}) for number in range(148)])
    open_editor(page)
    paste(page, "critical", "info")
    paste(page, "missing: 30m", "missing: 1s")
    time.sleep(1)  # The alarms fall due after the journal's last record.
    page.click("Simulate", "button")
    page.see("152 new, 0 gone, 3 changed")
    page.see("info, was critical", ".changes")
    page.see("of 155", ".changes")
    assert not page.all(".outdated")
    paste(page, "1s", "2s")
    page.see("The draft has changed since this run")
    page.find("[type=search]").send_keys("cellar")
    page.click("Simulate", "button")
    page.see("has cellar in its topic", ".results")


def test_a_large_table_and_a_plugin_are_simulated_as_they_run(page, plant):
    rows = "".join(f"d{number},-15\n" for number in range(1500))
    (plant.weir.file.parent / "limits.csv").write_text("device,high\n" + rows)
    reconfigure(plant, WITH_TABLE)
    plant.send([("in/d1499", {"temp": -5})])
    open_editor(page)
    page.click("Simulate", "button")
    page.see("0 new, 0 gone, 0 changed, 1 the same")


def test_a_draft_outlasts_its_tab_and_notices_a_reload(page, plant):
    open_editor(page)
    reconfigure(plant, FREEZERS.replace("30m", "40m"))
    wait_for(lambda: "missing: 40m" in draft(page), "the unedited draft to follow")
    paste(page, "temp < 60", "temp < 70")
    page.driver.execute_script("sessionStorage.clear()")
    page.driver.refresh()
    page.see("1 change to")
    reconfigure(plant, FREEZERS.replace("30m", "50m"))
    page.see("The running configuration has changed since this draft began")
    assert not page.find(".editor footer .primary").is_enabled()
    page.photograph("editor-outdated")
    page.click("Carry my edits over")
    page.see("1 change to")
    assert "missing: 50m" in draft(page)
    assert "temp < 70" in draft(page)

    leave = "return dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    assert page.driver.execute_script(leave)
    kept = page.driver.execute_script("return localStorage['weir-draft']")
    page.driver.execute_script("localStorage['weir-draft'] = 'that of another tab'")
    assert not page.driver.execute_script(leave)
    page.driver.execute_script("localStorage['weir-draft'] = arguments[0]", kept)


def test_a_capture_is_stepped_through_and_becomes_a_test(page, tmp_path):
    open_editor(page)
    simulate_capture(page, tmp_path)
    page.see("after the last message", ".results")
    page.see("temp < 60 is true: -5 < 60", ".stepped")
    page.click("Next notice")
    page.see("Published on", ".stepped")
    page.photograph("editor")
    paste(page, "missing: 30m", "missing: 30m\n          severity: info")
    page.find("[aria-label='Name of the test']").send_keys("it warms up")
    for section, total in [
        ("tests: []\n", 1),
        ("# tests:\n", 1),
        ("tests: # Some\n", 1),
        ("tests:\n-   expect: []\n", 2),
    ]:
        paste(page, "", section)
        before = draft(page)
        page.click("Add a test up to here", "button:enabled")
        wait_for(lambda: "it warms up" in draft(page), "the test")
        page.see(f"{total} of {total} test")
        assert "severity: 'info'" in draft(page)
        assert "at: 1m60us" in draft(page)
        page.click("Undo")
        assert draft(page) == before
        paste(page, section, "")
        wait_for(lambda: "passing" not in page.text(), "the check")
    page.click("Add a test up to here", "button:enabled")
    page.see("1 of 1 test passing")
    paste(page, "severity: info", "severity: warning")
    page.see("The test “it warms up” fails.")
