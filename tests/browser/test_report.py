"""The page of `weir report`, on screen and on paper."""

import base64
import subprocess
from contextlib import ExitStack

import pytest
from browser import BROWSER, SCREENSHOTS
from harness import Broker, Daemon, Firehose, wait_for
from operating import ask, run
from plant import HOSTILE

RECORDED = """
sources:
  probes: {topic: "probe/{device}"}
pipelines:
  warm:
    from: probes
    steps: [alert: {when: temp > 5, missing: 1h, watch: [dead], message: "{device} is warm"}]
    to: out/warm
  readings:
    from: probes
    to: {table: readings}
"""


@pytest.fixture
def report_file(tmp_path):
    with ExitStack() as stack:
        broker = Broker(tmp_path / "broker")
        stack.callback(broker.close)
        broker.start()
        weir = Daemon(tmp_path / "weir", {"main": {"url": broker.url}}, RECORDED)
        stack.callback(weir.kill)
        weir.start()
        firehose = Firehose(broker)
        stack.callback(firehose.close)
        firehose.publish([(f"probe/{HOSTILE}", {"temp": temp}) for temp in (1, 9)])
        wait_for(lambda: ask(weir, "alerts")["alerts"], "the alarm")
        run(weir, "ack", "warm", "--by", "ann", "--why", HOSTILE)
        file = tmp_path / "report.html"
        file.write_text(run(weir, "report", "--since", "30d").stdout)
    return file


def test_the_page_keeps_text_as_text_and_prints_on_a4(browser, report_file):
    browser.resize("desktop")
    browser.driver.get(report_file.as_uri())
    browser.see(HOSTILE, ".overview")
    browser.see("no data at all", ".overview")
    assert len(browser.all("figure > svg")) == 1 and not browser.all("img, script")
    assert browser.errors() == []
    if BROWSER != "chromium":
        return  # Only there can a test leave the size of the paper to the page.

    printed = browser.driver.execute_cdp_cmd("Page.printToPDF", {"preferCSSPageSize": True})
    SCREENSHOTS.mkdir(parents=True, exist_ok=True)
    pdf = SCREENSHOTS / "report.pdf"
    pdf.write_bytes(base64.b64decode(printed["data"]))
    assert "(A4)" in subprocess.check_output(["pdfinfo", pdf], text=True)
    text = subprocess.check_output(["pdftotext", pdf, "-"], text=True)
    assert "acknowledged by ann" in text and "No data in this period" in text
