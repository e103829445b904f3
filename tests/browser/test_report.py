"""The page of `weir report`, on screen and on paper."""

import base64
import subprocess

from chromium import SCREENSHOTS
from harness import wait_for
from operating import ask, run
from plant import HOSTILE, Plant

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


def test_the_page_keeps_text_as_text_and_prints_on_a4(chromium, tmp_path):
    with Plant(tmp_path, RECORDED) as plant:
        plant.firehose.publish([(f"probe/{HOSTILE}", {"temp": temp}) for temp in (1, 9)])
        wait_for(lambda: ask(plant.weir, "alerts")["alerts"], "the alarm")
        run(plant.weir, "ack", "warm", "--by", "ann", "--why", HOSTILE)
        page = tmp_path / "report.html"
        page.write_text(run(plant.weir, "report", "--since", "30d").stdout)
    chromium.resize("desktop")
    chromium.driver.get(page.as_uri())
    chromium.see(HOSTILE, ".overview")
    chromium.see("no data at all", ".overview")
    assert len(chromium.all("figure > svg")) == 1 and not chromium.all("img, script")
    assert chromium.errors() == []

    printed = chromium.driver.execute_cdp_cmd("Page.printToPDF", {"preferCSSPageSize": True})
    SCREENSHOTS.mkdir(parents=True, exist_ok=True)
    pdf = SCREENSHOTS / "report.pdf"
    pdf.write_bytes(base64.b64decode(printed["data"]))
    assert "(A4)" in subprocess.check_output(["pdfinfo", pdf], text=True)
    text = subprocess.check_output(["pdftotext", pdf, "-"], text=True)
    assert "acknowledged by ann" in text and "No data in this period" in text
