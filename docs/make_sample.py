"""Writes the sample report and the README's picture of it: `make sample`.

The report's charts are drawn in Chromium and its scripts are dropped, so the committed page holds no charting library.
"""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import tide_lab as tl

ROOT = Path(__file__).parents[1]
DRAWN = "() => [...document.querySelectorAll('.chart')].every((chart) => chart.querySelector('svg'))"
STRIP = "() => document.querySelectorAll('script, nav.related').forEach((part) => part.remove())"


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        lab = tl.Lab(folder)
        lab.init()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 960, "height": 560})
        page.goto(lab.report("cycle_summary").as_uri())
        page.wait_for_function(DRAWN)
        page.evaluate(STRIP)
        page.screenshot(path=ROOT / "docs/images/report.png")
        (ROOT / "reports/sample").mkdir(parents=True, exist_ok=True)
        (ROOT / "reports/sample/cycle_summary.html").write_text(page.content() + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
