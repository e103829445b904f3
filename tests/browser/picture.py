"""Makes the picture of the front page for the README. `./dev browser picture` runs it."""

import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/e2e"))

from browser import Chromium  # noqa: E402
from plant import Plant  # noqa: E402
from shop import SHOP, open_shop  # noqa: E402


def main():
    with tempfile.TemporaryDirectory() as folder, Plant(Path(folder), SHOP) as plant:
        open_shop(plant)
        with Chromium() as page:
            page.resize("desktop")
            page.driver.get(plant.console.link)
            page.find(".sparkline")
            page.resize("desktop", round(page.find("#foot").rect["y"]))
            page.settle()
            page.driver.save_screenshot(str(ROOT / "docs/guides/console.png"))


if __name__ == "__main__":
    main()
