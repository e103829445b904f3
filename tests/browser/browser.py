"""Debian's Chromium or Firefox, driven as a user would. WEIR_BROWSER names the one to use."""

import os
import shutil
import tempfile
from pathlib import Path

from harness import wait_for
from selenium import webdriver
from selenium.webdriver.chrome.service import Service as ChromeService
from selenium.webdriver.common.by import By
from selenium.webdriver.firefox.service import Service as FirefoxService

BROWSER = os.environ.get("WEIR_BROWSER", "chromium")
SCREENSHOTS = Path(__file__).resolve().parents[2] / "build/screenshots" / BROWSER
SCREENS = {"desktop": (1280, 800), "phone": (360, 740)}


def open_browser():
    return {"chromium": Chromium, "firefox": Firefox}[BROWSER]()


class Page:
    """A subclass gives `start`, `errors`, `set_size` and `set_scheme`."""

    def __enter__(self):
        self.downloads = Path(tempfile.mkdtemp())
        self.driver = self.start()
        return self

    def __exit__(self, *_):
        self.driver.quit()
        shutil.rmtree(self.downloads)

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def find(self, selector):
        wait_for(lambda: self.all(selector), selector)
        return self.all(selector)[0]

    def text(self, selector="body"):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.innerText)"
        # Firefox answers None if the page is left meanwhile.
        return "\n".join(self.driver.execute_script(script, selector) or [])

    def see(self, text, selector="body"):
        wait_for(lambda: text in self.text(selector), f"`{text}` in {selector}")

    def click(self, text, selector="a, button"):
        """The first of them whose own text, or that of a part, is `text`."""
        script = """return [...document.querySelectorAll(arguments[1])].find(e =>
            [e, ...e.querySelectorAll('*')].some(p => p.firstChild?.nodeValue === arguments[0]))"""
        wait_for(lambda: self.driver.execute_script(script, text, selector), f"`{text}` to click")
        found = self.driver.execute_script(script, text, selector)
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", found)
        found.click()

    def go(self, route):
        self.driver.execute_script("location.hash = arguments[0]", route)

    def resize(self, screen, height=None):
        width, usual_height = SCREENS[screen]
        self.set_size(width, height or usual_height)
        wait_for(lambda: self.driver.execute_script("return innerWidth") == width, "the new size")

    def settle(self):
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        )

    def photograph(self, name):
        """Light and dark, on a desktop and a phone, where nothing may stick out."""
        SCREENSHOTS.mkdir(parents=True, exist_ok=True)
        for screen, (width, _) in SCREENS.items():
            self.resize(screen)
            self.settle()
            size = "const e = document.documentElement; return [e.scrollWidth, e.scrollHeight]"
            used_width, height = self.driver.execute_script(size)
            assert used_width <= width
            self.resize(screen, min(height, 1500))
            for scheme in ("dark", "light"):
                self.set_scheme(scheme)
                self.settle()
                self.driver.save_screenshot(str(SCREENSHOTS / f"{name}-{screen}-{scheme}.png"))
        self.resize("desktop")


class Chromium(Page):
    def start(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in ("headless", "no-first-run", "hide-scrollbars"):
            options.add_argument(f"--{flag}")
        for feature in ("background-networking", "component-update", "sync", "quic", "gpu"):
            options.add_argument(f"--disable-{feature}")
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        options.add_experimental_option(
            "prefs", {"download.default_directory": str(self.downloads)}
        )
        return webdriver.Chrome(
            service=ChromeService(shutil.which("chromedriver")), options=options
        )

    def errors(self):
        """Since the last call, other than the statuses that the page is meant to handle."""
        logged = self.driver.get_log("browser")
        return [e["message"] for e in logged if e["level"] == "SEVERE" and e["source"] != "network"]

    def set_size(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def set_scheme(self, scheme):
        feature = {"name": "prefers-color-scheme", "value": scheme}
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [feature]})


class Firefox(Page):
    """WebDriver has no commands for these three, so they run as scripts of the browser itself."""

    def start(self):
        options = webdriver.FirefoxOptions()
        options.binary_location = shutil.which("firefox-esr")
        options.add_argument("-headless")
        preferences = {
            # It can look up no name, so it reaches only the addresses that a test gives it.
            "network.dns.disabled": True,
            "network.trr.mode": 5,
            "network.captive-portal-service.enabled": False,
            "network.connectivity-service.enabled": False,
            "browser.download.folderList": 2,
            "browser.download.dir": str(self.downloads),
            "browser.download.alwaysOpenPanel": False,
        }
        for name, value in preferences.items():
            options.set_preference(name, value)
        service = FirefoxService(
            shutil.which("geckodriver"), service_args=["--allow-system-access"], log_path=os.devnull
        )
        driver = webdriver.Firefox(service=service, options=options)
        driver.set_window_size(1400, 1700)
        return driver

    def in_browser(self, script, *arguments):
        with self.driver.context(self.driver.CONTEXT_CHROME):
            return self.driver.execute_script(script, *arguments)

    def errors(self):
        return self.in_browser("""
            const all = Services.console.getMessageArray();
            Services.console.reset();
            return all.filter(e => e instanceof Ci.nsIScriptError && e.flags === e.errorFlag &&
                e.sourceName.startsWith("http")).map(e => e.message)""")

    def set_size(self, width, height):
        script = """const [width, height] = arguments;
            Object.assign(gBrowser.selectedBrowser.style, {width, height})"""
        self.in_browser(script, f"{width}px", f"{height}px")

    def set_scheme(self, scheme):
        script = (
            "gBrowser.selectedBrowser.browsingContext.prefersColorSchemeOverride = arguments[0]"
        )
        self.in_browser(script, scheme)
