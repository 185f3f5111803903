"""The built site in Chromium: what a lesson weighs, and how soon a check answers."""

import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, Page, sync_playwright

from course.exercises.answers import Exercise
from course.exercises.progress import all_exercises
from oneloop.chapters import ROOT, all_chapters
from website.bundle import MODULES
from website.serve import served

KINDS = {"check": "warm-ups", "build": "builds"}  # A challenge has the checks of its build.
ALONE = """async () => {
    const began = performance.now(), worker = new Worker("alone.js", { type: "module" });
    await new Promise((done) => (worker.onmessage = done));
    return performance.now() - began;
}"""
CHECK = """async (details) => {
    const began = performance.now(), status = details.querySelector("[role=status]");
    details.querySelector(".md-button--primary").click();
    await new Promise((done) => new MutationObserver(() => status.className && done())
        .observe(status, { attributes: true }));
    if (status.className !== "green") throw new Error(details.querySelector("pre").innerText);
    return performance.now() - began;
}"""


def pyodide_alone(browser: Browser, url: str) -> float:
    with browser.new_context() as context:
        (page := context.new_page()).goto(f"{url}alone.html")
        return float(page.evaluate(ALONE)) / 1000


def checks(browser: Browser, url: str, exercise: Exercise, times: int) -> list[float]:
    """Seconds for each check of our solution, in a browser that has cached nothing."""
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{url}chapters/{exercise.chapter.name}.html#{exercise.verb}")
        page.locator(".cm-content").click()
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(exercise.solution())
        details = page.locator(f"details#{exercise.verb}")
        return [details.evaluate(CHECK) / 1000 for _ in range(times)]


def weight(page: Page, url: str) -> int:
    page.goto(url, wait_until="networkidle")
    return int(
        page.evaluate("performance.getEntries().reduce((n, e) => n + (e.decodedBodySize ?? 0), 0)")
    )


def spread(seconds: dict[str, float], limit: float) -> str:
    over = ", ".join(f"{name} ({value:.1f} s)" for name, value in seconds.items() if value > limit)
    return f"median {median(seconds.values()):.2f} s. Over: {over or 'none'}"


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as stock,
        served(Path(stock)) as stock_url,
        served(ROOT / "site") as url,
        sync_playwright() as playwright,
    ):
        shutil.copytree(MODULES / "pyodide", stock, dirs_exist_ok=True)
        Path(stock, "alone.html").write_text("")
        start = 'import { loadPyodide } from "./pyodide.mjs"; await loadPyodide(); postMessage(0);'
        Path(stock, "alone.js").write_text(start)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        starts, times = [], {}
        exercises = [exercise for exercise in all_exercises() if exercise.verb in KINDS]
        for exercise in exercises:  # They take turns, so that a slow spell hits both.
            starts.append(pyodide_alone(browser, stock_url))
            times[exercise] = checks(browser, url, exercise, 4)
        alone = median(starts)
        lessons = (f"{url}chapters/{chapter.name}.html" for chapter in all_chapters())
        heaviest = max(weight(browser.new_page(), lesson) for lesson in lessons)

    print("| Measure | Result | Target |\n|---|---|---|")
    print(f"| The heaviest lesson, uncompressed | {heaviest / 1000:.0f} KB | < 500 KB |")
    print(f"| Pyodide alone starts in | {alone:.2f} s | |")
    missed = heaviest >= 500_000
    for verb, kind in KINDS.items():
        ours = {e.chapter.short: seconds for e, seconds in times.items() if e.verb == verb}
        first = {name: seconds[0] for name, seconds in ours.items()}
        later = {name: median(seconds[1:]) for name, seconds in ours.items()}
        print(f"| The first check, {kind} | {spread(first, 2 * alone)} | ≤ 2× that |")
        print(f"| A later check, {kind} | {spread(later, 1)} | ≤ 1 s |")
        missed |= max(first.values()) > 2 * alone or max(later.values()) > 1
    sys.exit(missed)


if __name__ == "__main__":
    main()
