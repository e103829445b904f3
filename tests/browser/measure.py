"""What an open console costs the daemon, and how quick its pages are, with 10,000 keys at 5,000
messages a second. `./dev browser measure` runs it."""

import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from browser import open_browser  # noqa: E402
from operating import ask, exchange, request  # noqa: E402
from plant import Plant  # noqa: E402

KEYS, RATE, BATCH = 10_000, 5_000, 100
JOB = """
sources:
  freezers: {topic: "site/{room}/{device}"}
pipelines:
  too_warm:
    from: freezers
    steps:
      - aggregate: {window: {size: 10m, every: 10s}, fields: {avg_temp: avg(temp)}}
      - alert: {when: avg_temp > -15}
    to: alerts/{room}/{device}
"""
# Each view's route, and what shows that it is complete.
VIEWS = {
    "Site": ("", ".device"),
    "Sparklines": ("", ".sparkline"),
    "An alarm": ("alarm/too_warm/r0%2Ff0", ".standing"),
    "Pipelines": ("pipelines", "a.node"),
    "Keys": ("pipeline?name=too_warm", ".keys a"),
    "Alarms": ("alarms", ".stacked a"),
    "A key's chart": ("key?pipeline=too_warm&key=r7/f7", ".plot canvas"),
}
TIME_TO_SHOW = """
const [route, selector, done] = arguments, began = performance.now();
new MutationObserver((_, observer) => {
  if (document.querySelector(selector)) {
    observer.disconnect();
    requestAnimationFrame(() => done(performance.now() - began));
  }
}).observe(document.body, {childList: true, subtree: true});
location.hash = route;
"""


def reading(number):
    """One freezer in ten is warm."""
    key = number % KEYS
    return f"site/r{key % 100}/f{key}", {"temp": (-10 if key % 10 == 0 else -20) + number % 3}


def publish(plant, stop):
    began, sent = time.monotonic(), 0
    while not stop.wait(max(0, began + sent / RATE - time.monotonic())):
        plant.firehose.publish([reading(sent + each) for each in range(BATCH)])
        sent += BATCH


def cpu_seconds(process):
    tasks = Path(f"/proc/{process.pid}/task").iterdir()
    return sum(int((task / "schedstat").read_text().split()[0]) for task in tasks) / 1e9


def cost(plant, seconds):
    """The daemon's CPU time for a message, and the rate at which they came."""
    messages, began = ask(plant.weir, "status")["messages"], time.monotonic()
    used = cpu_seconds(plant.weir.process)
    time.sleep(seconds)
    used = cpu_seconds(plant.weir.process) - used
    messages = ask(plant.weir, "status")["messages"] - messages
    return used / messages, messages / (time.monotonic() - began)


def under_load(plant, page):
    """Returns the daemon's share of a processor with the console closed."""
    costs = {"closed": [], "open": []}
    for route, selector in VIEWS.values():
        page.driver.get("about:blank")
        costs["closed"].append(cost(plant, 10))
        page.driver.get(f"{plant.console.link}#{route}")
        page.find(selector)
        costs["open"].append(cost(plant, 10))
    page.driver.get("about:blank")
    for name, samples in costs.items():
        each = ", ".join(f"{1e6 * used:.1f}" for used, _ in samples)
        rate = statistics.mean(rate for _, rate in samples)
        print(f"Console {name}: {each} us of the daemon's CPU a message, at {rate:.0f} a second")
    return RATE * statistics.median(used for used, _ in costs["closed"])


def at_rest(plant, page, share):
    """With no messages, all that the daemon does is for the console, so noise cannot hide it."""

    def used():
        before = cpu_seconds(plant.weir.process)
        time.sleep(10)  # One whole step of the windows.
        return (cpu_seconds(plant.weir.process) - before) / 10

    idle = used()
    for name, (route, selector) in VIEWS.items():
        page.driver.get("about:blank")
        page.driver.get(f"{plant.console.link}#nothing")
        page.see("no such page")
        shown = page.driver.execute_async_script(TIME_TO_SHOW, route, selector)
        added = 100 * (used() - idle) / share
        verdict = "met" if added < 5 else "MISSED"
        print(f"{name:14} shown in {shown:5.0f} ms; adds {added:4.1f}% (under 5%: {verdict})")
    page.driver.get("about:blank")
    before = cpu_seconds(plant.console.process)
    time.sleep(5)
    spent = cpu_seconds(plant.console.process) - before
    print(f"Closed, the console uses {1e3 * spent:.1f} ms in 5 s")
    print(f"The journal holds {ask(plant.weir, 'status')['disk']['journal_bytes'] >> 20} MiB")


def longest_holds(plant):
    """How long the engine's thread waits for a page of devices, beside what a status takes."""
    for command, fields in (("status", {}), ("devices", {"limit": 50})):
        before = cpu_seconds(plant.weir.process)
        for _ in range(20):
            exchange(plant.weir, request(command=command, **fields))
        spent = (cpu_seconds(plant.weir.process) - before) / 20
        print(f"`{command}` takes the daemon {1e3 * spent:.1f} ms")


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        Plant(Path(folder), JOB) as plant,
        open_browser() as page,
    ):
        stop = threading.Event()
        publisher = threading.Thread(target=publish, args=(plant, stop))
        publisher.start()
        try:
            time.sleep(12)
            share = under_load(plant, page)
        finally:
            stop.set()
            publisher.join()
        at_rest(plant, page, share)
        longest_holds(plant)


if __name__ == "__main__":
    main()
